"""Automatic checks on a table of outputs. They call no model, and only flag rows for a person to look at."""

from critique.critics.checks.file import Checks, read_checks

__all__ = ["Checks", "read_checks"]

"""Cases and schemas, as data files. Nothing here parses SQL, so listing cases stays quick."""

from critique.cases.suite import Suite

__all__ = ["Suite"]

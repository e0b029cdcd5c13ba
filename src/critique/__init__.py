"""Measure LLM critics on SQL with seeded bugs that are proven by execution.

The names in `__all__` are the public API. The subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from critique.errors import CritiqueError, InputError
from critique.version import __version__

if TYPE_CHECKING:
    from critique.analysis.summary import Summary
    from critique.run.measure import measure
    from critique.run.settings import Settings

__all__ = ["CritiqueError", "InputError", "Settings", "Summary", "__version__", "measure"]

# Loaded on first use, so that `critique --help` and worker processes start quickly.
_LAZY = {"Settings": "run.settings", "Summary": "analysis.summary", "measure": "run.measure"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'critique' has no attribute '{name}'")
    return getattr(import_module(f"critique.{_LAZY[name]}"), name)

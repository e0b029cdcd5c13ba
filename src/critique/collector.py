"""Pause the garbage collector while many objects are built that hold no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Searching them again and again, in vain, takes a third or more of the time for a large input."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled and not gc.get_freeze_count():
            # They become old at a stroke, where ageing would take two more searches.
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()

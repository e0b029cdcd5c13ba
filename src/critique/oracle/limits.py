"""What one query may use. DuckDB enforces the soft limits; the hard ones end the worker process."""

import faulthandler
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_ROWS = 10_000
SOFT_SECONDS = 3
SOFT_MEMORY = "256MB"
HARD_SECONDS = 10
HARD_BYTES = 2 * 2**30

_watching = False


def cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses, as does a process already under a lower cap
            resource.setrlimit(resource.RLIMIT_AS, (HARD_BYTES, HARD_BYTES))


@contextmanager
def watchdog() -> Iterator[None]:
    """End this process if HARD_SECONDS pass without a heartbeat, even inside native code."""
    global _watching
    _watching = True
    heartbeat()
    try:
        yield
    finally:
        _watching = False
        faulthandler.cancel_dump_traceback_later()


def heartbeat() -> None:
    if _watching:
        faulthandler.dump_traceback_later(HARD_SECONDS, exit=True)

"""What one query may use. The engines enforce the soft limits; the hard ones end the worker process."""

import faulthandler
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_ROWS = 10_000
"""In a result, beyond as many as the database has."""
MAX_RESULT_CHARACTERS = 50_000_000
SOFT_SECONDS = 3
SOFT_BYTES = 256 * 10**6
HARD_SECONDS = 10
HARD_BYTES = 2 * 2**30
JOB_SECONDS = 120
"""For all the statements that one proof or comparison runs."""

TOO_SLOW = f"the query ran for more than {SOFT_SECONDS} s"
TOO_BIG = "the query ran out of memory"

_started: float | None = None
_last_beat = 0.0


class OutOfTime(BaseException):
    """Ends the whole job. Code that passes over one slow query must not catch it and go on."""


def cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses, as does a process already under a lower cap
            resource.setrlimit(resource.RLIMIT_AS, (HARD_BYTES, HARD_BYTES))


@contextmanager
def watchdog() -> Iterator[None]:
    """End this process if HARD_SECONDS pass without a heartbeat, even inside native code."""
    global _started, _last_beat
    _started, _last_beat = time.monotonic(), 0.0
    heartbeat()
    try:
        yield
    finally:
        _started = None
        faulthandler.cancel_dump_traceback_later()


def heartbeat() -> None:
    global _last_beat
    now = time.monotonic()
    if _started is not None and now - _last_beat > 0.25:  # each beat starts a thread
        if now - _started > JOB_SECONDS:
            raise OutOfTime
        _last_beat = now
        faulthandler.dump_traceback_later(HARD_SECONDS, exit=True)

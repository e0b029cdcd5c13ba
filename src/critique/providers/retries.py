"""How often a call is tried, and how long it waits in between."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
_JITTER = random.SystemRandom()  # shards started with one seed must not retry in step


@dataclass(frozen=True)
class Limits:
    concurrency: int = 32
    attempts: int = 8
    timeout: float = 600.0
    """In seconds, for each attempt."""


def wait(failures: int, asked: float | None) -> float:
    """Seconds until the next attempt: what the server asked for if it did, spread more widely each time."""
    doubling = 2.0 ** min(failures - 1, 30)
    backoff = min(FIRST_WAIT * doubling, LONGEST_WAIT)
    if asked is None:
        return _JITTER.uniform(backoff / 2, backoff)
    spread = min(asked * doubling / 2, backoff)
    return min(asked, LONGEST_WAIT) + _JITTER.uniform(0, spread)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks a client to wait, if that is a time to come.

    >>> [retry_after({"retry-after": value}) for value in ("2", "0", "nan", "soon")]
    [2.0, None, None, None]
    """
    for name, seconds_in in (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", _until),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            if (seconds := float(seconds_in(headers[name]))) > 0:
                return seconds
    return None


def _until(date: str) -> float:
    when = parsedate_to_datetime(date)
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time()

"""Match a user's regular expression, which may take for ever, within a budget of time."""

import time
import unicodedata
from collections.abc import Callable
from typing import TypeVar

import regex

SECONDS = 2.0
"""What a pattern may take on one text, and what it may run up beyond its allowance over all of them."""
_SECONDS_PER_CHARACTER = 1e-5
_SECONDS_PER_TEXT = 1e-3

Found = TypeVar("Found")


def pattern_fault(pattern: str) -> str | None:
    if "\b" in pattern:  # valid TOML, and a pattern that never matches
        return "in double quotes, TOML reads \\b as a backspace; put the pattern in single quotes"
    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        return f"field 'pattern' is not a regular expression: {error}"
    return None


class Matcher:
    """Its methods raise TimeoutError."""

    def __init__(self, pattern: str, ignore_case: bool = False) -> None:
        self._pattern = regex.compile(unicodedata.normalize("NFC", pattern), regex.IGNORECASE * ignore_case)
        self._left = SECONDS

    def occurs(self, text: str) -> bool:
        return bool(self._timed(self._pattern.search, text))

    def captures(self, text: str) -> list[str]:
        """Of each match, the first group that took part, or else all of it."""
        matches = self._timed(lambda text, timeout: list(self._pattern.finditer(text, timeout=timeout)), text)
        return [next(filter(None, match.groups()), match[0]) for match in matches]

    def _timed(self, match: Callable[..., Found], text: str) -> Found:
        self._left = min(self._left + _SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text), SECONDS)
        if self._left <= 0:
            raise TimeoutError
        # A row must fare the same in a file from Windows, or from a Mac that splits its accents off.
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        start = time.thread_time()
        found = match(text, timeout=self._left)
        self._left -= time.thread_time() - start
        return found

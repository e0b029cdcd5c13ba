"""What a command gives out: its exit status, its JSON, and its notices."""

import json
from enum import IntEnum

from critique.errors import InputError
from critique.phrases import and_more


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    """A gate or a check failed, or two queries differ."""
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


class Faults:
    """Lines of input that cannot be read. The others are answered first, and then the command fails."""

    def __init__(self) -> None:
        self._faults: list[str] = []

    def note(self, fault: str | None) -> None:
        if fault:
            self._faults.append(fault)

    def raise_any(self) -> None:
        if self._faults:
            raise InputError(self._faults[0] + and_more(len(self._faults)))


def print_json(value: object, indent: int | None = None) -> None:
    """In ASCII, which is the same on every console and holds no escape sequence."""
    print_text(json.dumps(value, indent=indent) + "\n")


def print_text(text: str) -> None:
    """As it stands. Rich would take seconds to lay out a large report."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        from critique.report.text import console

        console().on_broken_pipe()


def print_notice(text: str, style: str = "") -> None:
    """On stderr, and never folded."""
    from critique.report.text import console, plain

    console(stderr=True).print(plain(text, style), soft_wrap=True)

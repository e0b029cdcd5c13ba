"""What scripts read from a command: its exit status and its JSON."""

import json
from enum import IntEnum


class Status(IntEnum):
    """1 is kept for a gate that fails."""

    DONE = 0
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


def print_json(value: object, indent: int | None = None) -> None:
    """In ASCII, which is the same on every console and holds no escape sequence."""
    from critique.report.text import console

    console().out(json.dumps(value, indent=indent))

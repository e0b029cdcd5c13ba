"""Text and tables for the terminal. Text from users and models is never markup or an escape sequence."""

import os
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from critique.report.visible import visible

BROKEN_PIPE = 141
"""The exit status of any program whose reader has gone."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Losing the reader of a progress bar is no reason to abandon paid calls."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
        if not self.stderr:
            raise SystemExit(BROKEN_PIPE)


def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def plain(text: str, style: str = "") -> Text:
    r"""
    >>> print(plain("[/x] \x1b[2J").plain)
    [/x] \x1b[2J
    """
    return Text(visible(text), style)


def one_line(text: str) -> str:
    """For a file, which may well be shown in a terminal too."""
    return " ".join(visible(text).split())


def table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        grid.add_column(plain(header), overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(str(cell)) for cell in row))
    return grid


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "review"), counted(1200, "query", "queries")
    ('1 review', '1,200 queries')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

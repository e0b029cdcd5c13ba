"""Fit a wide table to a screen or a page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from critique.report.document import Cell, Table

_GAP = 2


def widths(table: Table, width: Callable[[Cell], int]) -> list[int]:
    """What each column needs, if its header is folded between words."""
    return [
        max(map(width, ["", *column.header.split(), *(row[n] for row in table.rows)]))
        for n, column in enumerate(table.columns)
    ]


def span(columns: Sequence[int]) -> int:
    return sum(columns) + _GAP * (len(columns) - 1)


def side_by_side(table: Table, room: int, width: Callable[[Cell], int]) -> Iterator[Table]:
    """The table in parts of at most `room` characters, each with all the keys and at least one measure."""
    columns, keys, needs = table.columns, len(table.keys), widths(table, width)
    # Long names are better folded than given the whole line.
    left = max(room - span([*needs[:keys], 0]), room // 2)
    start = keys
    for end in range(keys + 1, len(columns) + 1):
        if end == len(columns) or span(needs[start : end + 1]) > left:
            rows = [[*row[:keys], *row[start:end]] for row in table.rows]
            yield replace(table, measures=columns[start:end], rows=rows)
            start = end

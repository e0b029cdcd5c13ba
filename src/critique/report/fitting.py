"""Fit a wide table to a screen or a page."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from critique.report.document import Cell, Table

_GAP = 2


def side_by_side(table: Table, room: int, width: Callable[[Cell], int]) -> Iterator[Table]:
    """The table in parts of at most `room` characters, each with all the keys and at least one measure."""
    columns, keys = table.columns, len(table.keys)
    widths = [
        _GAP + max(map(width, ["", *column.header.split(), *(row[n] for row in table.rows)]))
        for n, column in enumerate(columns)
    ]
    # Long names are better folded than given the whole line.
    left = max(room + _GAP - sum(widths[:keys]), room // 2)
    start = keys
    for end in range(keys + 1, len(columns) + 1):
        if end == len(columns) or sum(widths[start : end + 1]) > left:
            rows = [[*row[:keys], *row[start:end]] for row in table.rows]
            yield replace(table, measures=columns[start:end], rows=rows)
            start = end

"""Lay out a workbook that is pleasant to grade in."""

import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs
from xlsxwriter.worksheet import Worksheet

_NARROWEST, _WIDEST = 10, 60
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", re.ASCII)


def render_workbook(grid: Sequence[Sequence[str | float]], choices: Mapping[int, Sequence[str]]) -> bytes:
    """The first row is the header. `choices` is by the position of the column."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that a seed gives the same bytes
        sheet = book.add_worksheet("Sheet")
        plain = book.add_format({"valign": "top", "text_wrap": True})
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8E8E8"})
        for y, row in enumerate(grid):
            for x, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write_number(y, x, cell, plain)
                elif cell:
                    sheet.write_string(y, x, cell, plain if y else heading)
        for x, column in enumerate(zip(*grid, strict=True)):
            longest = max(len(str(cell)) for cell in (*column, *choices.get(x, ())))
            sheet.set_column(x, x, min(max(longest + 3, _NARROWEST), _WIDEST), plain)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(grid) - 1, len(grid[0]) - 1)
        if choices:
            _offer(book, sheet, choices, max(len(grid) - 1, 1))
    return file.getvalue()


def _offer(book: Workbook, sheet: Worksheet, choices: Mapping[int, Sequence[str]], rows: int) -> None:
    # A list that is written into the rule can hold no comma, and only 255 characters.
    lists = book.add_worksheet("Choices")
    lists.hide()
    for x, values in choices.items():
        for y, value in enumerate(values):
            if _NUMBER.fullmatch(value):  # what is typed is a number, and has to match one
                lists.write_number(y, x, float(value))
            else:
                lists.write_string(y, x, value)
        source = f"=Choices!{xl_range_abs(0, x, len(values) - 1, x)}"
        sheet.data_validation(1, x, rows, x, {"validate": "list", "source": source})

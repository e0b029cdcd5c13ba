"""Write a sheet for people to fill in. Whatever text is in it stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from critique.errors import InputError
from critique.tables.cells import as_text, defused, fold, pinned
from critique.textfile import write_file

Cell = str | float

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_LONGEST = 32_767
"""What Excel holds in a cell, in UTF-16 units."""
_CUT = " [cut: too long for a cell]"


def check_sheet_name(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"cannot write {path}: a sheet's name ends in .csv, .tsv or .xlsx")


def write_sheet(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[JsonValue]],
    choices: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """In the format that the suffix names. In a workbook, a column with `choices` gets a drop-down list.

    The values of a column `id` come back the same from `as_id`, whatever a spreadsheet makes of them.
    """
    check_sheet_name(path)
    grid = [[_cell(value) for value in row] for row in (columns, *rows)]
    if separator := _SEPARATORS.get(path.suffix.lower()):
        write_file(path, _delimited(grid, separator))
    else:
        from critique.tables.xlsx import render_workbook

        lists = {columns.index(name): values for name, values in (choices or {}).items() if values}
        write_file(path, render_workbook([list(map(_fitted, row)) for row in grid], lists))


def _cell(value: JsonValue) -> Cell:
    # A spreadsheet rounds a longer whole number when it shows it, and then when it saves it as CSV.
    if type(value) is int and abs(value) < 10**11:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    text = value if isinstance(value, str) else as_text(value)
    return _UNPRINTABLE.sub(_picture, text.replace("\r\n", "\n").replace("\r", "\n"))


def _picture(character: re.Match[str]) -> str:
    code = ord(character[0])
    return chr(0x2400 + code) if code < 0x20 else "\N{REPLACEMENT CHARACTER}"


def _fitted(cell: Cell) -> Cell:
    if not isinstance(cell, str) or len(units := cell.encode("utf-16-le")) <= 2 * _LONGEST:
        return cell
    return units[: 2 * (_LONGEST - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def _delimited(grid: Sequence[Sequence[Cell]], separator: str) -> bytes:
    guards = [pinned if fold(str(name)) == "id" else defused for name in grid[0]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [
            _fitted(guard(cell)) if isinstance(cell, str) else cell
            for guard, cell in zip(guards, row, strict=True)
        ]
        for row in grid
    )
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel does not take it for UTF-8

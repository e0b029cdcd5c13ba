"""Excel workbooks."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path

from pydantic import JsonValue
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from critique.errors import InputError, first_line
from critique.tables.grid import TOP, Record, find_header, is_filled, tabulate
from critique.tables.limits import check_bytes
from critique.tables.table import Table


def read_workbook(path: Path, data: bytes, names: Sequence[str]) -> Table:
    """The visible worksheet that has the most of these columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(path, sum(part.file_size for part in archive.infolist()))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a workbook: {first_line(error)}") from error
    found = [
        (sheet, *find_header(top, names))
        for sheet in sheets
        if (top := list(islice(filter(is_filled, _records(sheet)), TOP)))
    ]
    if not found:
        raise InputError(f"{path} is empty")
    sheet, header, _ = max(found, key=lambda candidate: candidate[2])
    source = f"{path}, sheet '{sheet.name}'" if len(found) > 1 else str(path)
    return tabulate(path, source, header, islice(_records(sheet), header.number, None))


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    for number, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        yield Record(number, number, [cell if isinstance(cell, str) else _value(cell) for cell in cells])


def _value(cell: float | date | time | timedelta) -> JsonValue:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    return cell if isinstance(cell, int) else str(cell)

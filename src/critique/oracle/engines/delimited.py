"""Read one table's rows from a CSV or TSV file. A value that could be read two ways is refused."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from critique.errors import QueryError
from critique.oracle import limits
from critique.oracle.database import Row, Value
from critique.sql.catalog import TEMPORAL, Column, Table
from critique.textfile import read_lines

_DELIMITERS = ",;\t|"
_NULLS = ("", "NULL", "\\N")
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_POINT = re.compile(r"[-+]?(\d*|\d{1,3}([, ]\d{3})+)(\.\d*)?([eE][-+]?\d+)?")
_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}([. ]\d{3})+),\d+")


def read_csv(path: Path, table: Table) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows. The header is the first line that names a column: a title may stand above."""
    text = io.StringIO("".join(read_lines(path)), newline="")
    csv.field_size_limit(limits.MAX_RESULT_CHARACTERS)
    for skipped, line in enumerate(islice(iter(text.readline, ""), 10), 1):
        headers = {m: next(csv.reader([line], delimiter=m, skipinitialspace=True), []) for m in _DELIMITERS}
        known = {mark: sum(bool(table.column(name.strip())) for name in headers[mark]) for mark in headers}
        if known[mark := max(known, key=known.__getitem__)]:
            columns = [table.column(name.strip()) for name in headers[mark]]
            return headers[mark], _rows(text, mark, columns, skipped)
    raise QueryError(f"there is no header that names the columns of {table.name}")


def _rows(text: io.StringIO, mark: str, columns: list[Column | None], skipped: int) -> Iterator[Row]:
    width = max(i for i, column in enumerate(columns, 1) if column)
    reader = csv.reader(text, delimiter=mark, skipinitialspace=True, strict=True)
    for cells in reader:
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < width or any(map(str.strip, cells[len(columns) :])):
            raise QueryError(f"line {skipped + reader.line_num} has {len(cells)} values, not {width}")
        try:
            yield tuple(map(_cell, columns, cells + [""] * len(columns)))
        except ValueError as error:
            raise QueryError(f"line {skipped + reader.line_num}: {error}") from error


def _cell(column: Column | None, written: str) -> Value:
    if column is None or column.family == "text":
        return None if written in _NULLS and (column is None or column.nullable) else written
    if (text := written.strip()) in _NULLS:
        return None
    if column.family in ("integer", "number"):
        return _number(column, unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-"))
    if column.family in TEMPORAL:
        return _moment(column, text)
    if column.family == "boolean" and text.lower() not in _FLAGS:
        raise ValueError(f"'{text}' in {column.name} is not true or false")
    return _FLAGS[text.lower()] if column.family == "boolean" else text


def _number(column: Column, text: str) -> str:
    if _EITHER_WAY.fullmatch(text):
        raise ValueError(f"the comma in '{text}' of {column.name} could mark thousands or decimals")
    if _POINT.fullmatch(text) and any(map(str.isdigit, text)):
        return re.sub("[, ]", "", text)
    if _COMMA.fullmatch(text):
        return re.sub("[. ]", "", text).replace(",", ".")
    raise ValueError(f"'{text}' in {column.name} is not a number")


def _moment(column: Column, text: str) -> str:
    iso = re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", text)
    with suppress(ValueError):
        if iso[4:5] == "-" and datetime.fromisoformat(iso.removesuffix(" UTC")):
            return iso
    raise ValueError(f"'{text}' in {column.name} is not a date such as 2025-01-31")

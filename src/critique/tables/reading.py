"""Read a table, in whichever format it turns out to be."""

from collections.abc import Sequence
from pathlib import Path

from critique.errors import InputError
from critique.tables.delimited import read_delimited
from critique.tables.limits import MAX_BYTES, check_bytes
from critique.tables.objects import SUFFIXES, read_objects
from critique.tables.table import Table
from critique.textfile import split_lines


def read_table(path: Path, needed: Sequence[str] = (), expected: Sequence[str] = ()) -> Table:
    """CSV, TSV, JSON Lines, a JSON array or a workbook.

    A `needed` column that is missing is an error. Both those and the `expected` ones, which may be
    missing, tell the header from a title and the right worksheet from the others.
    """
    table = _parse(path, _contents(path), [*needed, *expected])
    if not table.rows:
        raise InputError(f"{table.source} has no rows")
    for name in needed:
        table.column(name)
    return table


def _contents(path: Path) -> bytes:
    try:
        check_bytes(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    check_bytes(path, len(data))
    return data


def _parse(path: Path, data: bytes, names: Sequence[str]) -> Table:
    if data.startswith(b"PK\x03\x04"):
        from critique.tables.workbook import read_workbook

        return read_workbook(path, data, names)
    lines = split_lines(data)
    start = next((text for line in lines if (text := line.strip())), "")
    if path.suffix.lower() in SUFFIXES or start.startswith(('{"', "[{")):
        return read_objects(path, lines)
    return read_delimited(path, lines, names)

"""How large a table may be."""

from pathlib import Path

from critique.errors import InputError

MAX_BYTES = 512 * 2**20
"""Of a file, and of a workbook once it is unpacked."""
MAX_JSON_BYTES = 128 * 2**20
"""Of a data set that is imported."""
MAX_LINES = 10_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000


def check_bytes(path: Path, size: int, most: int) -> None:
    if size > most:
        raise InputError(f"{path} is larger than {most // 2**20} MiB")


def check_shape(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows; split it")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{path} has more than {MAX_CELLS:,} cells; remove the columns that are not needed")

"""How large a table may be."""

from pathlib import Path

from critique.errors import InputError

MAX_BYTES = 512 * 2**20
"""Of a file, and of a workbook once it is unpacked."""
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES // 2**20} MiB; split it")


def check_shape(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows; split it")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{path} has more than {MAX_CELLS:,} cells; remove the columns that are not needed")

"""Read tables as people save them, and write sheets for people to fill in."""

from critique.tables.cells import as_id, as_text, fold
from critique.tables.reading import read_json, read_table
from critique.tables.table import Row, Table
from critique.tables.writing import check_sheet_name, write_sheet

__all__ = [
    "Row",
    "Table",
    "as_id",
    "as_text",
    "check_sheet_name",
    "fold",
    "read_json",
    "read_table",
    "write_sheet",
]

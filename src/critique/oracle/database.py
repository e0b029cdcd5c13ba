"""A small database as plain data, and the SQL that creates it."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from sqlglot import exp

from critique.sql.catalog import Column, Table

Value = Any
Row = tuple[Value, ...]
Database = dict[Table, tuple[Row, ...]]
"""Each table's rows, parents before children. A table that is left out is empty."""


def pick(table: Table, columns: Sequence[Column], rows: Iterable[Row]) -> list[Row]:
    positions = [table.columns.index(column) for column in columns]
    return [tuple(row[i] for i in positions) for row in rows]


def without_orphans(database: Database) -> Database:
    """Drop the rows whose parent is gone, and their children in turn."""
    database = dict(database)
    by_name = {table.name: table for table in database}
    keys = [(table, key) for table in database for key in table.foreign_keys]
    settled = False
    while not settled:
        settled = True
        for table, key in keys:
            parent, rows = by_name[key.parent], database[table]
            parents = set(pick(parent, key.targets, database[parent]))
            values = pick(table, key.columns, rows)
            kept = tuple(
                row for row, value in zip(rows, values, strict=True) if None in value or value in parents
            )
            if len(kept) < len(rows):
                database[table], settled = kept, False
    return database


def setup_script(database: Database) -> str:
    """CREATE and INSERT statements. Foreign keys hold, but are left out: DuckDB cannot declare a cycle."""
    statements = []
    for table, rows in database.items():
        statements.append(create_statement(table, constrained=True))
        statements += [insert_statement(table, rows)] if rows else []
    return "\n".join(statements)


def create_statement(table: Table, constrained: bool) -> str:
    parts = [
        f"{quote(column.name)} {column_type(column)}"
        + (" NOT NULL" if constrained and not column.nullable else "")
        for column in table.columns
    ]
    if constrained and table.primary_key:
        parts.append(f"PRIMARY KEY ({', '.join(quote(column.name) for column in table.primary_key)})")
    return f"CREATE TABLE {quote(table.name)} ({', '.join(parts)});"


def insert_statement(table: Table, rows: Iterable[Row]) -> str:
    values = ",\n".join(f"  ({', '.join(map(literal, row))})" for row in rows)
    return f"INSERT INTO {quote(table.name)} VALUES\n{values};"


@lru_cache(maxsize=4096)
def column_type(column: Column) -> str:
    # Snowflake's VARIANT and OBJECT hold JSON.
    semi_structured = column.type.is_type(exp.DType.VARIANT, exp.DType.OBJECT)
    return "JSON" if semi_structured else column.type.sql("duckdb")


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plain_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def literal(value: Value) -> str:
    """
    >>> [literal(value) for value in (None, True, 1.5, "O'Neil", date(2025, 1, 31))]
    ['NULL', 'TRUE', '1.5', "'O''Neil'", "'2025-01-31'"]
    """
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return repr(value)
    text = str(value)
    return f"'{text}'" if isinstance(value, date) else "'" + text.replace("'", "''") + "'"

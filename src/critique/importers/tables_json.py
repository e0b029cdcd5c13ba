"""DDL for SQLite from an entry of Spider's tables.json, a form that BIRD has too."""

import re

from pydantic import BaseModel, JsonValue, ValidationError

from critique.errors import InputError
from critique.sql.ddl.columns import needs_quotes_in_sqlite

_TYPES = {"number": "NUMERIC", "time": "DATETIME", "others": "TEXT"}


class _Entry(BaseModel):
    table_names_original: list[str]
    column_names_original: list[tuple[int, str]]
    column_types: list[str]
    primary_keys: list[int | list[int]] = []
    foreign_keys: list[tuple[int, int]] = []

    def columns_of(self, table: int) -> list[int]:
        return [column for column, (owner, _) in enumerate(self.column_names_original) if owner == table]

    def name(self, column: int) -> str:
        return self.column_names_original[column][1]


def ddl_of(fields: JsonValue) -> str:
    try:
        entry = _Entry.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"field '{'.'.join(map(str, problem['loc']))}': {problem['msg']}") from error
    if len(entry.column_types) != len(entry.column_names_original):
        raise InputError("field 'column_types' does not have one type for each column")
    tables = {
        number: name
        for number, name in enumerate(entry.table_names_original)
        if entry.columns_of(number) and not name.lower().startswith("sqlite_")
    }
    return "\n\n".join(_create(entry, table, tables) for table in tables)


def _create(entry: _Entry, table: int, tables: dict[int, str]) -> str:
    columns = entry.columns_of(table)
    lines = [f"{_quoted(entry.name(column))} {_type(entry.column_types[column])}" for column in columns]
    if key := _primary_key(entry, table):
        lines.append(f"PRIMARY KEY ({', '.join(_quoted(entry.name(column)) for column in key)})")
    owners = {column: owner for column, (owner, _) in enumerate(entry.column_names_original)}
    for column, target in dict.fromkeys(entry.foreign_keys):
        if column in columns and owners.get(target) in tables:
            parent = f"{_quoted(tables[owners[target]])} ({_quoted(entry.name(target))})"
            lines.append(f"FOREIGN KEY ({_quoted(entry.name(column))}) REFERENCES {parent}")
    return f"CREATE TABLE {_quoted(tables[table])} (\n    " + ",\n    ".join(lines) + "\n);"


def _primary_key(entry: _Entry, table: int) -> list[int]:
    """Spider lists only the first column of a composite key.

    Taken at its word, it would give each student one friend and each country one language. So a table that
    starts with a reference to another, and lists that as its key, gets its other references in the key as
    well, or else its second column.
    """
    columns = entry.columns_of(table)
    listed = [column for key in entry.primary_keys for column in (key if isinstance(key, list) else [key])]
    key = [column for column in dict.fromkeys(listed) if column in columns]
    if key != columns[:1] or any(isinstance(key, list) for key in entry.primary_keys):
        return key
    referring = [column for column in columns if any(column == child for child, _ in entry.foreign_keys)]
    name, own = _stem(entry.name(key[0])), _stem(entry.table_names_original[table])
    if name in ("", own):
        return key
    if key[0] in referring:
        return referring if len(referring) > 1 else columns[:2]
    return columns[:2] if name in map(_stem, entry.table_names_original) else key


def _stem(name: str) -> str:
    """
    >>> _stem("Pet_ID"), _stem("Pets"), _stem("Id")
    ('pet', 'pet', '')
    """
    return re.sub(r"[\W_]", "", name.lower()).removesuffix("id").removesuffix("s")


def _type(name: str) -> str:
    name = name.strip().lower()
    return _TYPES.get(name) or (
        name.upper() if name.isalpha() and not needs_quotes_in_sqlite(name) else "TEXT"
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if needs_quotes_in_sqlite(name) else name

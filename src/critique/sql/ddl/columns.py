"""A column's draft as a column, through any enums and domains."""

import re
import sqlite3
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

from critique.errors import InputError
from critique.sql.catalog import Column
from critique.sql.ddl.drafts import Check, ColumnDraft, Draft
from critique.sql.ddl.tokens import Cursor, Token, blaming
from critique.sql.ddl.types import column_type

_MOST_LAYERS = 50
# A dump may quote and qualify even these.
_BUILT_IN = re.compile(r'^(?:"?pg_catalog"?\.)?("?)([a-z]\w*)\1(?![^(\[ ])')


class BaseType(NamedTuple):
    text: str
    required: bool
    checks: list[Check]
    """Conditions on VALUE."""
    labels: tuple[str, ...] = ()


def build_column(table: str, column: ColumnDraft, required: bool, draft: Draft) -> tuple[Column, list[Check]]:
    """The column, and the conditions on VALUE that its type brings."""
    with blaming(column.type):
        base = base_type(column.type, draft)
        type_, family, size, serial = column_type(base.text, draft.dialect)
    nullable = not (required or column.required or base.required or serial)
    quoted, declared = column.quoted, ""
    if draft.dialect == "sqlite":
        # Quotes mean nothing there, and needless ones would make a mutant stand out.
        quoted = needs_quotes_in_sqlite(column.name)
        declared = f"{base.text} COLLATE {column.collation}".strip() if column.collation else base.text
    return Column(
        table, column.name, quoted, type_, family, nullable, size, declared, base.labels
    ), base.checks


def base_type(written: Cursor, draft: Draft) -> BaseType:
    required, dimensions = False, ""
    checks: list[Check] = []
    labels: list[str] = []
    for _ in range(_MOST_LAYERS):
        named = written.tokens and written.tokens[0].kind == "name"
        if not (named and (own := draft.types.find(written.over(written.tokens).path()))):
            break
        dimensions += "[]" * (len(written.tokens) - 1)
        value = own.columns["value"]
        required, checks, labels = required or value.required, checks + own.checks, own.labels
        written = value.type
    else:
        raise InputError("a type is defined in terms of itself")
    text = _spelling(written.tokens, written)
    if written.peek() == "ENUM" and written.peek(1) == "(":
        labels = [label.text for label in written.over(written.tokens[1].inside).split()] + labels
        text, dimensions = "text", dimensions + "[]" * (len(written.tokens) - 2)
        checks = [*checks, Check(written, f"VALUE IN ({', '.join(labels)})" if labels else "VALUE IS NULL")]
    if dimensions:
        return BaseType(text + dimensions, False, [])
    return BaseType(text, required, checks, tuple(label[1:-1].replace("''", "'") for label in labels))


def _spelling(tokens: list[Token], source: Cursor) -> str:
    """A type's text, without comments or the options that BigQuery puts on a STRUCT's fields."""
    cursor, text, end = source.over(tokens), "", None
    while cursor:
        if text and cursor.accept("OPTIONS (", "NOT NULL", "COLLATE _"):
            continue
        piece = cursor.take()
        (token,) = piece.tokens
        spelt = f"<{_spelling(token.inside, source)}>" if token.key == "<" else piece.text
        text, end = text + ("" if end in (None, token.start) else " ") + spelt, token.end
    return _BUILT_IN.sub(r"\2", text)


@lru_cache(maxsize=4096)
def needs_quotes_in_sqlite(name: str) -> bool:
    """
    >>> [needs_quotes_in_sqlite(name) for name in ("Date", "order", "current_date", "T-BIL", "18_49")]
    [False, True, True, True, True]
    """
    if not re.fullmatch(r"[^\W\d]\w*", name):
        return True
    with closing(sqlite3.connect(":memory:")) as engine:
        try:
            return bool(engine.execute(f'SELECT {name} FROM (SELECT 7 AS "{name}")').fetchone() != (7,))
        except sqlite3.Error:
            return True

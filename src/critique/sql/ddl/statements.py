"""Read a script's statements, in order, into a draft."""

import re
from collections.abc import Callable

from critique.errors import InputError, first_line
from critique.sql.ddl.drafts import ColumnDraft, Draft, Key, TableDraft
from critique.sql.ddl.elements import nulls_clash, read_clauses, read_type
from critique.sql.ddl.tables import alter_table, create_relation, existing_table
from critique.sql.ddl.tokens import Cursor, blaming, tokenize, unquoted
from critique.sqlscript import statements

_DEFINES = re.compile(r"\b(CREATE|ALTER)\s+(TABLE|TYPE|DOMAIN|UNIQUE)\b", re.IGNORECASE)


def read_script(script: str, dialect: str) -> Draft:
    draft = Draft(dialect)
    for statement in statements(script, dialect):
        if not statement.describes_schema:
            continue
        verb, subject = statement.verb, statement.subject
        if reader := _READERS.get((verb, subject)):
            cursor = tokenize(statement, dialect)
            with blaming(cursor.over(cursor.tokens)):
                reader(cursor, draft)
        elif not (subject or verb == "COMMENT" or (verb == "DO" and not _DEFINES.search(statement.text))):
            opening = first_line(" ".join(statement.text[:200].split()), 60)
            raise InputError(f"line {statement.line}: cannot read the statement '{opening}'")
    return draft


def _create_index(cursor: Cursor, draft: Draft) -> None:
    if cursor.accept("CREATE UNIQUE") and cursor.seek("ON"):
        index = unquoted(cursor.over([cursor.tokens[cursor.position - 2]]).text)
        cursor.accept("ONLY")
        table = existing_table(cursor.path(), draft)
        cursor.accept("USING _")
        terms = cursor.brackets().split()
        cursor.accept("INCLUDE (")
        clash = nulls_clash(cursor)
        where = cursor.over(cursor.left).text if cursor.seek("WHERE") else ""
        if table:
            table.keys.append(Key(terms, nulls_clash=clash, where=where, index=index))


def _create_type(cursor: Cursor, draft: Draft) -> None:
    cursor.seek(cursor.statement.subject)
    cursor.accept("IF NOT EXISTS")
    path = cursor.path()
    cursor.accept("AS")
    if not cursor or cursor.peek() in ("(", "RANGE"):
        return  # a record or a range, which becomes text like any unknown type
    type_ = TableDraft(cursor, path)
    type_.columns["value"] = value = ColumnDraft("VALUE", False, read_type(cursor))
    read_clauses(cursor, type_, value)
    draft.types.add(path, type_)


def _alter_type(cursor: Cursor, draft: Draft) -> None:
    cursor.seek(cursor.statement.subject)
    if not (type_ := draft.types.find(cursor.path())):
        return
    if cursor.accept("ADD VALUE IF NOT EXISTS", "ADD VALUE"):
        type_.labels.append(cursor.take().text)
    elif cursor.peek() == "RENAME":
        raise cursor.unreadable()
    elif cursor.accept("ADD") or (cursor.peek(1) == "NOT" and cursor.accept("SET")):
        read_clauses(cursor, type_, type_.columns["value"])


def _drop(cursor: Cursor, draft: Draft) -> None:
    cursor.seek(cursor.statement.subject)
    cursor.accept("IF EXISTS")
    for name in cursor.split():
        draft.relations.remove(name.path())


def _use(cursor: Cursor, draft: Draft) -> None:
    """Take up the namespace that unqualified names are in from here on."""
    if cursor.accept("USE ROLE", "USE WAREHOUSE", "USE DATABASE", "USE SECONDARY"):
        return
    if cursor.statement.verb == "CREATE":
        if draft.dialect != "snowflake":  # only there does a new schema become the current one
            return
        cursor.seek("SCHEMA")
    cursor.accept("IF NOT EXISTS", "USE SCHEMA", "USE", "SET SCHEMA", "SET SEARCH_PATH")
    cursor.accept("=", "TO")
    paths = [part.path() for part in cursor.split()]
    current = next((path for path in paths if path[-1] not in ("", "$user")), ())
    draft.relations.current = draft.types.current = current


_READERS: dict[tuple[str, str], Callable[[Cursor, Draft], None]] = {
    ("CREATE", "TABLE"): create_relation,
    ("CREATE", "VIEW"): create_relation,
    ("CREATE", "INDEX"): _create_index,
    ("CREATE", "TYPE"): _create_type,
    ("CREATE", "DOMAIN"): _create_type,
    ("CREATE", "SCHEMA"): _use,
    ("ALTER", "TABLE"): alter_table,
    ("ALTER", "TYPE"): _alter_type,
    ("ALTER", "DOMAIN"): _alter_type,
    ("DROP", "TABLE"): _drop,
    ("DROP", "VIEW"): _drop,
    ("USE", ""): _use,
    ("SET", ""): _use,
}

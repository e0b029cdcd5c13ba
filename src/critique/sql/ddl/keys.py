"""Unique and foreign keys. One that the catalog cannot state exactly becomes a stricter one that it can."""

import re

from sqlglot import exp

from critique.errors import InputError
from critique.sql.catalog import Column, ForeignKey, Table
from critique.sql.ddl.drafts import Draft, Key, Reference, TableDraft
from critique.sql.ddl.expressions import find_column, mention_of, read_condition
from critique.sql.ddl.tokens import Cursor

# Functions that leave many values as they are. Among those, distinct values give distinct results.
_NORMALISING = (exp.Lower, exp.Upper, exp.Trim, exp.Coalesce, exp.Abs, exp.Date, exp.TimestampTrunc, exp.Cast)
_IGNORES_CASE = re.compile(r"nocase|citext|[-:]ci\b|insensitive", re.IGNORECASE)


def plain_column(term: Cursor) -> str | None:
    """The name, if the term is a column with at most a collation, an operator class and an order."""
    is_plain = all(token.kind in ("name", "string") for token in term.tokens)
    return term.over(term.tokens).name() if is_plain and term.peek() != "CASE" else None


def add_key(key: Key, table: Table, source: TableDraft, draft: Draft) -> None:
    # Leaving a term out of a key makes it stricter.
    terms = [term for term in key.terms if term.tokens[-1].key != "OVERLAPS"]
    found = [_distinguishing(term, table, source, draft) for term in terms]
    columns = tuple(dict.fromkeys(column for column in found if column))
    if not columns:
        if not terms or key.nulls_clash:
            raise InputError(f"cannot honour a key of {table.name}")
        # All that is sure never to clash is NULL.
        add_check(table, exp.paren(_expression(terms[0], table, draft)).is_(exp.null()))
    elif set(columns) not in map(set, table.unique_keys):
        table.unique_keys.append(columns)
    if key.primary:
        table.primary_key = next((known for known in table.unique_keys if set(known) == set(columns)), ())


def add_reference(reference: Reference, table: Table, parent: Table, dialect: str) -> None:
    columns = tuple(find_column(table, name) for name in reference.columns)
    # SQLite accepts a key to columns that do not exist, and published schemas have them.
    lenient = dialect == "sqlite"
    targets = parent.primary_key
    if reference.targets and (not lenient or all(map(parent.column, reference.targets))):
        targets = tuple(find_column(parent, name) for name in reference.targets)
    if len(targets) != len(columns):
        if not lenient:
            raise InputError(f"a foreign key of {table.name} does not match a key of {parent.name}")
    elif columns != targets and ForeignKey(columns, targets) not in table.foreign_keys:
        table.foreign_keys.append(ForeignKey(columns, targets))


def add_check(table: Table, check: exp.Expr) -> None:
    if check not in table.checks:
        table.checks.append(check)


def _distinguishing(term: Cursor, table: Table, source: TableDraft, draft: Draft) -> Column | None:
    """A column that is distinct only where the term is, once the checks that this adds hold."""
    if name := plain_column(term):
        column = find_column(table, name)
        declared = source.columns[name.lower()]
        rules = (declared.type.text, declared.collation, term.over(term.tokens[1:]).text)
        if column.family == "text" and any(map(_IGNORES_CASE.search, rules)):
            _keep_unchanged(table, column, exp.Lower(this=mention_of(column)), draft.dialect)
        return column
    tree = _expression(term, table, draft)
    if len(columns := table.columns_in(tree)) != 1:
        return None
    if isinstance(tree, exp.Column) or (isinstance(tree, exp.MD5) and isinstance(tree.this, exp.Column)):
        return columns[0]
    steps = [node for node in tree.walk() if node.find(exp.Column)]
    if not all(isinstance(step, (*_NORMALISING, exp.Paren, exp.Column)) for step in steps):
        return None
    _keep_unchanged(table, columns[0], tree, draft.dialect)
    return columns[0]


def _keep_unchanged(table: Table, column: Column, normalised: exp.Expr, dialect: str) -> None:
    value: exp.Expr = mention_of(column)
    if dialect == "sqlite" and "COLLATE" in column.declared:
        value = exp.Collate(this=value, expression=exp.var("BINARY"))
    add_check(table, exp.EQ(this=value, expression=normalised))
    if normalised.find(exp.Coalesce):
        add_check(table, mention_of(column).is_(exp.null()).not_())


def _expression(term: Cursor, table: Table, draft: Draft) -> exp.Expr:
    tokens = term.over(term.tokens).until({"COLLATE", "ASC", "DESC", "NULLS"}).tokens
    if tokens and tokens[-1].key.endswith("_OPS"):
        tokens = tokens[:-1]
    return read_condition(term.over(tokens).text, table, draft)

"""What a query's text says about the rows that would exercise it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache

from sqlglot import exp

from critique.errors import QueryError
from critique.oracle.database import Value
from critique.oracle.engine import engine_for
from critique.oracle.translate import to_duckdb
from critique.oracle.values import as_number
from critique.records import Schema
from critique.sql.catalog import TEMPORAL, Column
from critique.sql.clauses import filters, links
from critique.sql.dates import DIFFERENCES
from critique.sql.names import Field
from critique.sql.source import Source

SUBJECT = "value"
"""The name that a condition on one column uses for that column."""

_UNITS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86_400, "WEEK": 604_800, "MONTH": 2_592_000}
_NOT_CONSTANT = (exp.Column, exp.Star, exp.Query, exp.AggFunc, exp.Window, exp.Rand)
_NOT_A_VALUE = (exp.DataType, exp.Var, exp.Identifier, exp.Interval)


@dataclass
class Clues:
    tables: set[str] = field(default_factory=set)
    columns: set[Column] = field(default_factory=set)
    constants: dict[Column, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """What each column is compared with."""
    conditions: list[dict[Column, list[str]]] = field(default_factory=list)
    """For each reading of a table, the conditions on single columns that a row must meet, in DuckDB SQL."""
    links: list[tuple[Column, Column]] = field(default_factory=list)
    gaps: list[tuple[Column, Column, Value]] = field(default_factory=list)
    """Two columns of one table that are compared, and a difference between them that matters."""


@lru_cache(maxsize=64)
def clues_of(source: Source) -> Clues:
    clues = Clues(tables=source.names.tables())
    for column in source.tree.find_all(exp.Column):
        clues.columns.update(_columns(source.names.table_fields(column)))
    if _uses_unnamed_columns(source):
        clues.columns.update(column for table in clues.tables for column in source.catalog[table].columns)
    clues.links = list(links(source))
    clues.columns.update(column for link in clues.links for column in link)
    for node in source.tree.find_all(exp.Predicate, exp.Case, exp.RegexpLike, exp.Contains, exp.StartsWith):
        if not isinstance(node, exp.Case) or node.this:
            _note_comparison(source, node, clues)
    # A window's edge is often worked out far from the comparison that uses it.
    moments = [value for value in constants_in(source.tree, source.schema) if isinstance(value, date)]
    for table_column in clues.columns:
        if table_column.family in TEMPORAL:
            clues.constants[table_column] += moments
    clues.conditions = _conditions(source)
    return clues


def condition_on_one_column(source: Source, condition: exp.Expr) -> tuple[Field, str] | None:
    """The table column that the condition tests, if it tests just one, and the test as DuckDB SQL."""
    fields = source.names.table_fields(condition)
    if len(fields) != 1:
        return None
    inlined = source.names.inline(condition, lambda _: exp.column(SUBJECT))
    if inlined.find(exp.Query, exp.AggFunc, exp.Window):
        return None
    return fields[0], to_duckdb(inlined, source.schema)


def constants_in(tree: exp.Expr, schema: Schema) -> Iterator[Value]:
    """The value of each largest part of the tree that depends on no row."""
    for node in tree.walk(bfs=False, prune=lambda node: isinstance(node, _NOT_A_VALUE) or _is_constant(node)):
        if isinstance(node, exp.Literal):
            yield node.to_py()
        elif _is_constant(node):
            yield _evaluate(to_duckdb(node, schema), schema)


def _is_constant(node: exp.Expr) -> bool:
    branch = isinstance(node, exp.If) and isinstance(node.parent, exp.Case)
    is_value = isinstance(node, exp.Condition) and not isinstance(node, _NOT_A_VALUE) and not branch
    return is_value and not node.find(*_NOT_CONSTANT)


@lru_cache(maxsize=4096)
def _evaluate(sql: str, schema: Schema) -> Value:
    try:
        rows = engine_for(schema).run(f"SELECT {sql}").rows
    except QueryError:
        return None
    return rows[0][0] if rows else None


def _uses_unnamed_columns(source: Source) -> bool:
    starred = any(select.is_star for select in source.tree.find_all(exp.Select))
    return starred or any(join.method == "NATURAL" for join in source.tree.find_all(exp.Join))


def _columns(fields: list[Field]) -> list[Column]:
    return list(dict.fromkeys(field.column for field in fields if field.column))


def _note_comparison(source: Source, node: exp.Expr, clues: Clues) -> None:
    columns = _columns(source.names.table_fields(node))
    inlined = source.names.inline(node, lambda _: exp.column(SUBJECT))
    constants = list(constants_in(inlined, source.schema))
    for column in columns:
        clues.constants[column] += constants
    if len(columns) == 2 and len({(column.table, column.family) for column in columns}) == 1:
        numbers = [0, *(number for number in map(as_number, constants) if number and abs(number) < 1e5)]
        if columns[0].family in TEMPORAL:
            units = [_UNITS.get(call.text("unit").upper(), 86_400) for call in inlined.find_all(*DIFFERENCES)]
            steps = [
                timedelta(seconds=round((number + nudge) * unit))
                for unit in units or (60, 86_400)
                for number in numbers
                for nudge in (0, -1, -0.5, 0.5, 1)
                if abs(number * unit) < 1e9
            ]
            clues.gaps += [(columns[0], columns[1], step) for step in steps]
        elif columns[0].family in ("integer", "number"):
            clues.gaps += [
                (columns[0], columns[1], number + nudge) for number in numbers for nudge in (0, -1, 1)
            ]


def _conditions(source: Source) -> list[dict[Column, list[str]]]:
    by_reading: dict[int, dict[Column, list[str]]] = defaultdict(dict)
    for condition in filters(source):
        if (found := condition_on_one_column(source, condition)) and found[0].column:
            by_reading[id(found[0].reading)].setdefault(found[0].column, []).append(found[1])
    return list(by_reading.values())

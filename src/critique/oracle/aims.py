"""Turn several queries' clues into the values that generated rows are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from critique.errors import QueryError
from critique.oracle.clues import SUBJECT, clues_of, constants_in
from critique.oracle.database import Value, column_type, literal
from critique.oracle.engine import engine_for
from critique.oracle.translate import to_duckdb
from critique.oracle.values import everyday, fitted, near
from critique.records import Schema
from critique.sql.catalog import Column, Table
from critique.sql.source import Source

Pools = dict[Column, tuple[Value, ...]]


@dataclass(frozen=True)
class Aims:
    schema: Schema
    tables: list[Table]
    """The tables that the queries read and those they refer to, parents first."""
    varied: set[Column]
    """The columns whose values matter to a query or a constraint. The others get one plain value."""
    compared: set[Column]
    """The columns that are compared with a constant, or joined to one that is."""
    pools: Pools
    """For every column, the values that its type and constraints allow."""
    targets: list[Pools]
    """For each reading of a table, the values that get a row through its filters."""
    gaps: list[tuple[Column, Column, Value]]


def aims_for(sources: Sequence[Source]) -> Aims:
    schema, catalog = sources[0].schema, sources[0].catalog
    clues = [clues_of(source) for source in sources]
    tables = catalog.with_ancestors({name for clue in clues for name in clue.tables})

    constants = {
        column: [value for clue in clues for value in clue.constants.get(column, ())]
        for table in tables
        for column in table.columns
    }
    keys = [
        pair for t in tables for key in t.foreign_keys for pair in zip(key.columns, key.targets, strict=True)
    ]
    joins = [link for clue in clues for link in clue.links]
    for a, b in keys + joins:
        constants[a] = constants[b] = constants[a] + constants[b]
    compared = {column for column, values in constants.items() if any(value is not None for value in values)}
    # Columns that are joined need values in common. Declared keys have them by construction.
    for a, b in joins:
        if not catalog.same_key(a, b):
            constants[a] = constants[a] + everyday(b, schema.as_of)[:2]
            constants[b] = constants[b] + everyday(a, schema.as_of)[:2]

    pools = {c: _pool(table, c, constants[c], schema) for table in tables for c in table.columns}
    targets = [
        {
            column: admitted(column, pools[column], tuple(tests), schema)
            for column, tests in conditions.items()
        }
        for clue in clues
        for conditions in clue.conditions
    ]
    gaps = list(dict.fromkeys(gap for clue in clues for gap in clue.gaps))
    varied = compared.union(*(clue.columns for clue in clues), *map(_constrained_together, tables))
    return Aims(schema, tables, varied, compared, pools, targets, gaps)


@lru_cache(maxsize=4096)
def admitted(
    column: Column, values: tuple[Value, ...], tests: tuple[str, ...], schema: Schema
) -> tuple[Value, ...]:
    """The values that the column's type accepts and that pass every test. None pass a test that fails."""
    if not values:
        return ()
    rows = ", ".join(
        f"({i}, {literal(None if value is None else str(value))})" for i, value in enumerate(values)
    )
    cast = f"TRY_CAST(raw AS {column_type(column)}) AS {SUBJECT}"
    typed = f"SELECT i, raw, {cast} FROM (VALUES {rows}) AS _(i, raw)"
    conditions = " AND ".join([f"(raw IS NULL OR {SUBJECT} IS NOT NULL)", *(f"({test})" for test in tests)])
    try:
        passed = engine_for(schema).run(f"SELECT i FROM ({typed}) WHERE {conditions} ORDER BY i").rows
    except QueryError:
        return ()
    return tuple(values[i] for (i,) in passed)


def _pool(table: Table, column: Column, constants: list[Value], schema: Schema) -> tuple[Value, ...]:
    checks = [check for check in table.checks if table.columns_in(check) == [column]]
    constants = constants + [value for check in checks for value in constants_in(check, schema)]
    edges = [value for constant in constants for value in near(column, constant)]
    values = fitted(column, everyday(column, schema.as_of) + edges) + [None] * column.nullable
    tests = [f"({to_duckdb(check.transform(_as_subject), schema)}) IS NOT FALSE" for check in checks]
    return admitted(column, tuple(values), tuple(tests), schema)


def _constrained_together(table: Table) -> set[Column]:
    groups = [*table.unique_keys, *map(table.columns_in, table.checks)]
    return {column for group in groups if len(group) > 1 for column in group}


def _as_subject(node: exp.Expr) -> exp.Expr:
    return exp.column(SUBJECT) if isinstance(node, exp.Column) else node

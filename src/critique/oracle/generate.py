"""Small databases that obey a schema's constraints and aim at a query's predicates."""

import random
from collections.abc import Iterator, Sequence

from critique.oracle.aims import Aims, Pools
from critique.oracle.database import Database, Row, Value, pick, quote, without_orphans
from critique.oracle.engine import engine_for
from critique.oracle.translate import to_duckdb
from critique.oracle.values import fitted, serial
from critique.records import Schema
from critique.seeds import stream
from critique.sql.catalog import Column, ForeignKey, Table

SIZES = (2, 3, 3, 4, 4, 6, 6, 6, *(10,) * 8, *(16,) * 12, *(24,) * 12, *(48,) * 8)
"""The most rows in a table, for each database in turn. Small ones are cheap to shrink, so they go first."""

Draft = dict[Column, Value]


def databases(aims: Aims) -> Iterator[Database]:
    """The same databases for the same aims, whatever the run's seed."""
    for number, size in enumerate(SIZES):
        yield _Generator(aims, size, stream("database", number)).database()


class _Generator:
    def __init__(self, aims: Aims, size: int, rng: random.Random) -> None:
        self._aims = aims
        self._size = size
        self._rng = rng
        # How often a value is one that passes the filters. A near miss on one column is what tells
        # two queries apart, so it is high.
        self._focus = rng.choice((0.75, 0.9, 0.97))
        self._palettes: dict[tuple[Column, tuple[Value, ...]], Sequence[Value]] = {}
        self._drafts: dict[str, list[Draft]] = {}

    def database(self) -> Database:
        parents = {key.parent for table in self._aims.tables for key in table.foreign_keys}
        for table in self._aims.tables:
            count = self._size
            if table.name in parents:
                count = max(self._size // self._rng.choice((1, 2, 4, 8)), self._rng.choice((1, 2, 3)))
            self._drafts[table.name] = self._table(table, count)
        return without_orphans({table: self._finish(table) for table in self._aims.tables})

    def _table(self, table: Table, count: int) -> list[Draft]:
        targets = [target for target in self._aims.targets if next(iter(target)).table == table.name] or [{}]
        drafts = [self._row(table, self._rng.choice(targets)) for _ in range(count)]
        for key in table.unique_keys:
            if len(key) == 1 and not any(key[0] in foreign.columns for foreign in table.foreign_keys):
                self._make_distinct(key[0], drafts)
        return drafts

    def _row(self, table: Table, target: Pools) -> Draft:
        draft = {column: self._value(column, target) for column in table.columns}
        gaps = [gap for gap in self._aims.gaps if gap[0].table == table.name]
        if gaps and self._rng.random() < 0.8:
            self._set_gap(draft, *self._rng.choice(gaps))
        for key in table.foreign_keys:
            if key.parent in self._drafts:
                self._link(draft, key)
        return draft

    def _value(self, column: Column, target: Pools) -> Value:
        pool = self._aims.pools[column]
        if column not in self._aims.varied:
            return next(iter(pool), None)
        if target.get(column) and self._rng.random() < self._focus:
            pool = target[column]
        if None in pool and self._rng.random() < 0.15:
            return None
        return self._rng.choice(self._palette(column, pool))

    def _palette(self, column: Column, pool: tuple[Value, ...]) -> Sequence[Value]:
        """A few of the pool's values for this database, so that rows share them and groups form."""
        if (column, pool) not in self._palettes:
            count = min(len(pool), self._rng.choice((2, 3, 5, 8, 20)))
            self._palettes[column, pool] = self._rng.sample(pool, count) or [None]
        return self._palettes[column, pool]

    def _set_gap(self, draft: Draft, first: Column, second: Column, gap: Value) -> None:
        anchor, moved = self._rng.sample((first, second), 2)
        if draft[anchor] is not None and draft[moved] is not None:
            try:
                draft[moved] = fitted(moved, [draft[anchor] + self._rng.choice((1, -1)) * gap])[0]
            except OverflowError:
                return

    def _link(self, draft: Draft, key: ForeignKey) -> None:
        optional = all(column.nullable for column in key.columns)
        unused = self._aims.varied.isdisjoint(key.columns)
        drawn_null = all(draft[column] is None for column in key.columns)
        if optional and (unused or drawn_null):
            draft.update(dict.fromkeys(key.columns))
            return
        parents = self._drafts[key.parent]
        # A filter on the key itself, as in `customer_id = 42`, has already chosen the value.
        chosen = [parent for parent in parents if parent[key.targets[0]] == draft[key.columns[0]]]
        parent = self._rng.choice(chosen if chosen and key.columns[0] in self._aims.compared else parents)
        draft.update(
            (column, parent[source]) for column, source in zip(key.columns, key.targets, strict=True)
        )

    def _make_distinct(self, column: Column, drafts: list[Draft]) -> None:
        as_of = self._aims.schema.as_of
        pool = self._aims.pools[column]
        # A key that is only joined on is numbered from 1; one that is compared keeps the values drawn for it.
        compared = column in self._aims.compared
        taken: set[Value] = set()
        fresh = (serial(column, n, as_of) for n in range(1, 2 * len(drafts) + 2))
        for draft in drafts:
            if not compared or draft[column] in taken:
                draft[column] = next((value for value in fresh if value not in taken), next(iter(pool), None))
            taken.add(draft[column])

    def _finish(self, table: Table) -> tuple[Row, ...]:
        """Close the cycles of foreign keys, then drop every row that breaks a constraint."""
        order = [other.name for other in self._aims.tables]
        for key in table.foreign_keys:
            if order.index(key.parent) >= order.index(table.name):
                for draft in self._drafts[table.name]:
                    self._link(draft, key)
        rows = [
            tuple(draft.values())
            for draft in self._drafts[table.name]
            if all(value is not None or column.nullable for column, value in draft.items())
        ]
        for key_columns in table.unique_keys:
            rows = _distinct(rows, pick(table, key_columns, rows))
        return passing_checks(table, tuple(rows), self._aims.schema) if self._in_doubt(table) else tuple(rows)

    def _in_doubt(self, table: Table) -> bool:
        """Whether a row may break a check. A value from a pool passes the checks on its column alone."""
        checked = [table.columns_in(check) for check in table.checks]
        return any(
            len(columns) != 1 or draft[columns[0]] not in self._aims.pools[columns[0]]
            for columns in checked
            for draft in self._drafts[table.name]
        )


def _distinct(rows: list[Row], keys: list[Row]) -> list[Row]:
    return [row for i, row in enumerate(rows) if None in keys[i] or keys.index(keys[i]) == i]


def passing_checks(table: Table, rows: tuple[Row, ...], schema: Schema) -> tuple[Row, ...]:
    if not table.checks:
        return rows
    tests = " AND ".join(f"({to_duckdb(check, schema)}) IS NOT FALSE" for check in table.checks)
    result = engine_for(schema).run(f"SELECT {tests} FROM {quote(table.name)} ORDER BY rowid", {table: rows})
    return tuple(row for row, (passes,) in zip(rows, result.rows, strict=True) if passes)

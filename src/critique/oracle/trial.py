"""Queries that are ready to run, and what they return on one database."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from sqlglot import exp

from critique.errors import QueryError
from critique.oracle.compare import likenesses, same_bag, same_sequence, tie_groups
from critique.oracle.database import Database, Row
from critique.oracle.engine import Engine, Result, engine_for
from critique.oracle.portable import portable
from critique.oracle.ties import is_ordered, with_ties_broken
from critique.oracle.translate import to_duckdb
from critique.records import Schema
from critique.sql.source import source_of

_CHANCE = (exp.Rand, exp.Randn, exp.Uuid, exp.Uniform, exp.Normal, exp.TableSample)


class Probe:
    """A query that compiles. Creating one raises QueryError if it does not."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.source = portable(source_of(text, schema))
        self.sql = to_duckdb(self.source.tree, schema, faithful=True)
        self.ordered = is_ordered(self.source.tree)
        self.left_to_chance = self.source.tree.find(*_CHANCE) is not None
        self._width = len(engine_for(schema).run(f"DESCRIBE {self.sql}").rows)

    @cached_property
    def variants(self) -> tuple[str, ...]:
        """The query with its ties broken ascending and descending, if it can have any."""
        schema = self.source.schema
        trees = [with_ties_broken(self.source, self._width, descending) for descending in (False, True)]
        return tuple(to_duckdb(tree, schema) for tree in trees if tree)


@lru_cache(maxsize=64)
def probe_of(text: str, schema: Schema) -> Probe:
    return Probe(text, schema)


class Trial:
    """One database. In each method, `a` is the query whose ORDER BY counts."""

    def __init__(self, engine: Engine, database: Database) -> None:
        self.database = database
        self._engine = engine
        self._results: dict[str, Result | QueryError] = {}

    def outcome(self, probe: Probe) -> Result | QueryError:
        return self._run(probe.sql)

    def runs(self, probe: Probe) -> bool:
        return isinstance(self.outcome(probe), Result)

    def seem_to_differ(self, a: Probe, b: Probe) -> bool:
        """Whether the two differ as they ran this once: cheap, but it may be down to a tie."""
        return self._conflicts(a, self.outcome(b))

    def may_differ(self, a: Probe, b: Probe) -> bool:
        """Whether `a` has one right result, and some valid way of running `b` gives another."""
        outcomes = [self._run(sql) for sql in (b.sql, *b.variants)]
        if not b.ordered and isinstance(first := outcomes[0], Result):
            outcomes.append(Result(first.columns, first.rows[::-1]))
        return any(self._conflicts(a, outcome) for outcome in outcomes) and self._is_settled(a)

    def must_differ(self, a: Probe, b: Probe) -> bool:
        """Whether `a` has one right result, and no way of running `b` gives it."""
        return all(self._conflicts(a, outcome) for outcome in self._outcomes(b)) and self._is_settled(a)

    def strays(self, a: Probe, before: Probe, after: Probe) -> bool:
        """Whether `after` gets something wrong, by `a`, that `before` got right.

        A query with an extra column differs from `a` whatever is done to it, even if that is a repair.
        """
        expected, old, new = map(self.outcome, (a, before, after))
        if not (isinstance(expected, Result) and isinstance(old, Result) and isinstance(new, Result)):
            return False
        if not self._conflicts(a, old):
            return self._conflicts(a, new)
        return bool(likenesses(expected.rows, old.rows) - likenesses(expected.rows, new.rows))

    def _is_settled(self, probe: Probe) -> bool:
        first, *others = self._outcomes(probe)
        return isinstance(first, Result) and all(
            isinstance(other, Result) and same_bag(first.rows, other.rows) for other in others
        )

    def _outcomes(self, probe: Probe) -> Iterator[Result | QueryError]:
        yield self.outcome(probe)
        yield from map(self._run, probe.variants)
        yield self._backwards.outcome(probe)

    def _conflicts(self, a: Probe, other: Result | QueryError) -> bool:
        expected = self.outcome(a)
        if not (isinstance(expected, Result) and isinstance(other, Result)):
            return False
        if not same_bag(expected.rows, other.rows):
            return True
        return (
            a.ordered and not same_sequence(expected.rows, other.rows) and self._out_of_order(a, other.rows)
        )

    def _out_of_order(self, a: Probe, rows: list[Row]) -> bool:
        match [self._run(variant) for variant in a.variants]:
            case [Result(rows=ascending), Result(rows=descending)]:
                return any(
                    not same_bag(ascending[part], rows[part]) for part in tie_groups(ascending, descending)
                )
            case _:
                return False

    @cached_property
    def _backwards(self) -> "Trial":
        return Trial(self._engine, {table: rows[::-1] for table, rows in self.database.items()})

    def _run(self, sql: str) -> Result | QueryError:
        if sql not in self._results:
            try:
                self._results[sql] = self._engine.run(sql, self.database)
            except QueryError as error:
                self._results[sql] = error
        return self._results[sql]

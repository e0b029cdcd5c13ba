"""Whether a query runs, and whether it gives the same results as another."""

from collections.abc import Mapping
from functools import lru_cache

from critique.errors import InputError, LimitError, QueryError
from critique.oracle.engine import engine_for
from critique.oracle.generate import passing_checks
from critique.oracle.trial import probe_of
from critique.oracle.witness import trials
from critique.records import Schema, Standing


def require_runnable(schema: Schema, sql: str) -> None:
    """Raise QueryError unless the query runs and its result is a function of the data."""
    probe = probe_of(sql, schema)
    if probe.left_to_chance:
        raise QueryError("its result depends on chance")
    engine_for(schema).run(probe.sql, {})


def require_usable(schema: Schema) -> None:
    """Raise InputError unless the schema's DDL and rows load, and its house rules name its columns."""
    engine = engine_for(schema)
    _ = engine.sample
    rules, catalog = schema.rules, engine.catalog
    for table in catalog.tables:
        try:
            passing_checks(table, (), schema)
        except QueryError as error:
            raise InputError(f"{schema.name}: a check on {table.name} does not run: {error}") from error
    unknown = [name for name in (*rules.required_joins, *rules.ilike_lookups) if not catalog.column(name)]
    if rules.soft_delete and not any(table.column(rules.soft_delete) for table in catalog.tables):
        unknown.append(rules.soft_delete)
    if unknown:
        raise InputError(f"{schema.name}/schema.toml: field 'rules': the schema has no column {unknown[0]}")


def rows_on_sample(schema: Schema, sql: str) -> tuple[int, int]:
    """How many rows the query returns on the schema's sample, and how many the sample has."""
    engine = engine_for(schema)
    result = engine.run(probe_of(sql, schema).sql, engine.sample)
    return len(result.rows), sum(map(len, engine.sample.values()))


@lru_cache(maxsize=256)
def standing(schema: Schema, sql: str, reference: str) -> Standing:
    """How the query compares with the reference. `matches` means that no difference was found."""
    if sql == reference:
        return "matches"
    expected = probe_of(reference, schema)
    try:
        probe = probe_of(sql, schema)
        if probe.left_to_chance:
            return "unchecked"
        for trial in trials(probe.source, expected.source):
            if trial.runs(expected) and not trial.runs(probe):
                return "fails"
            if trial.may_differ(expected, probe):
                return "differs"
    except QueryError:
        return "fails"
    except LimitError:
        return "unchecked"
    return "matches"


def group_by_results(schema: Schema, queries: Mapping[int, str]) -> list[list[int]]:
    """The queries' numbers, grouped so that no difference is found within a group."""
    groups: list[list[int]] = []
    for number, sql in queries.items():
        alike = next((group for group in groups if _agree(schema, sql, queries[group[0]])), None)
        if alike:
            alike.append(number)
        else:
            groups.append([number])
    return groups


def _agree(schema: Schema, a: str, b: str) -> bool:
    return standing(schema, a, b) == "matches" and standing(schema, b, a) == "matches"

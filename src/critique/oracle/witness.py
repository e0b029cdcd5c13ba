"""Search for a database that proves a mutant wrong."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal

from pydantic import JsonValue

from critique.errors import QueryError
from critique.oracle.aims import aims_for
from critique.oracle.database import Value, plain_number, setup_script
from critique.oracle.engine import Result, engine_for
from critique.oracle.generate import databases
from critique.oracle.portable import portable
from critique.oracle.shrink import shrink
from critique.oracle.trial import Probe, Trial, probe_of
from critique.records import Schema, Witness
from critique.sql.source import Source, source_of

Property = Callable[[Trial], bool]


def trials(*sources: Source) -> Iterator[Trial]:
    """The generated databases that aim at these queries."""
    engine = engine_for(sources[0].schema)
    return (Trial(engine, database) for database in databases(aims_for(sources)))


def wrong_result_witness(schema: Schema, original: str, mutant: str, reference: str) -> Witness | None:
    """A database on which the mutant runs, differs from the original, and strays from the reference."""
    right = [probe_of(text, schema) for text in dict.fromkeys((original, reference))]
    try:
        wrong = probe_of(mutant, schema)
    except QueryError:
        return None

    def seems_to_hold(trial: Trial) -> bool:
        return trial.seem_to_differ(right[0], wrong) and trial.strays(right[-1], right[0], wrong)

    def holds(trial: Trial) -> bool:
        return seems_to_hold(trial) and all(trial.must_differ(probe, wrong) for probe in right)

    found = next(filter(holds, trials(wrong.source, *(probe.source for probe in right))), None)
    if found is None:
        return None
    small = _shrunk(schema, found, seems_to_hold)
    if not holds(small):
        small = _shrunk(schema, found, holds)
    return _witness(schema, small, right[0], small.outcome(wrong))


def error_witness(schema: Schema, original: str, mutant: str, reference: str) -> Witness | None:
    """A database on which the mutant fails, while the original returns rows and the reference runs."""
    right = [probe_of(text, schema) for text in (original, reference)]

    def outcome(trial: Trial) -> Result | QueryError:
        try:
            return trial.outcome(probe_of(mutant, schema))
        except QueryError as error:
            return error

    def holds(trial: Trial) -> bool:
        if isinstance(outcome(trial), Result):
            return False
        result = trial.outcome(right[0])
        return isinstance(result, Result) and bool(result.rows) and trial.runs(right[1])

    found = next(
        filter(holds, trials(portable(source_of(mutant, schema)), *(probe.source for probe in right))), None
    )
    if found is None:
        return None
    small = _shrunk(schema, found, holds)
    return _witness(schema, small, right[0], outcome(small))


def _shrunk(schema: Schema, trial: Trial, holds: Property) -> Trial:
    engine = engine_for(schema)
    return Trial(engine, shrink(trial.database, lambda database: holds(Trial(engine, database))))


def _witness(schema: Schema, trial: Trial, original: Probe, b: Result | QueryError) -> Witness:
    a = trial.outcome(original)
    assert isinstance(a, Result)
    ran = b if isinstance(b, Result) else None
    return Witness(
        setup=setup_script(trial.database),
        as_of=schema.as_of,
        columns_a=a.columns,
        rows_a=_json_rows(a),
        columns_b=ran.columns if ran else None,
        rows_b=_json_rows(ran) if ran else None,
        error_b=None if ran else str(b),
    )


def _json_rows(result: Result) -> list[list[JsonValue]]:
    return [[_json(value) for value in row] for row in result.rows]


def _json(value: Value) -> JsonValue:
    if isinstance(value, Decimal):
        return plain_number(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _json(item) for key, item in value.items()}
    if value is None or isinstance(value, int | str):
        return value
    return str(value.isoformat() if hasattr(value, "isoformat") else value)

"""Write a trial down as a witness."""

import math
from decimal import Decimal

from pydantic import JsonValue

from critique.oracle.database import Value, plain_number
from critique.oracle.engines import Result
from critique.oracle.probe import Probe
from critique.oracle.script import namespace_script, setup_script
from critique.oracle.trial import Trial
from critique.records import Witness


def witness_of(trial: Trial, a: Probe, b: Probe) -> Witness:
    schema = trial.engine.schema
    sides: dict[str, object] = {}
    for side, probe in (("a", a), ("b", b)):
        outcome = trial.replayed(probe)
        ran = outcome if isinstance(outcome, Result) else None
        sides |= {
            f"sql_{side}": probe.sql,
            f"columns_{side}": ran and ran.columns,
            f"rows_{side}": ran and _json(ran.rows),
            f"error_{side}": None if ran else str(outcome),
        }
    script = [setup_script(trial.database)]
    if trial.engine.name == "duckdb":
        script.append(_namespaces(a, b))
        if schema.dialect != "duckdb" and "by zero" in f"{sides['error_a']} {sides['error_b']}":
            script.append("SET ieee_floating_point_ops = false;")
    setup = "\n".join(filter(None, script))
    return Witness.model_validate(
        {"engine": trial.engine.name, "setup": setup, "as_of": schema.as_of} | sides
    )


def _namespaces(*probes: Probe) -> str:
    return namespace_script(
        {
            tuple(part.name for part in mention.parts[-3:]): table
            for source in (probe.source for probe in probes)
            for mention in source.names.readings()
            if mention.db and (table := source.catalog.resolve(mention))
        }
    )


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

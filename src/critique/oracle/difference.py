"""Look for a database on which two queries differ."""

from dataclasses import dataclass

from critique.errors import LimitError, QueryError
from critique.oracle.checks import require_runnable
from critique.oracle.engines import Result
from critique.oracle.probe import Probe, probe_of
from critique.oracle.proof import first_witness
from critique.oracle.search import holding, search_for, shrunk
from critique.oracle.trial import Trial
from critique.oracle.witness import witness_of
from critique.records import Schema, Witness

_MOST_SHRUNK = 24


@dataclass(frozen=True)
class Comparison:
    witness: Witness | None = None
    databases: int = 0
    """With no witness: on how many databases both queries ran."""
    with_rows: int = 0
    """On how many of those one of them returned a row. Two empty results show nothing."""
    with_ties: int = 0
    """On how many their results differed only as far as a tie leaves them free to."""


def compare_queries(schema: Schema, a: str, b: str) -> Comparison:
    """`a` is the original, whose ORDER BY counts. Raises QueryError or LimitError for an unusable one."""
    first, second = _usable(schema, "a", a), _usable(schema, "b", b)
    search = search_for(first, second)

    def seem_to_differ(trial: Trial) -> bool:
        return trial.seem_to_differ(first, second)

    def differ(trial: Trial) -> bool:
        return trial.must_differ(first, second)

    def differ_in_shape(trial: Trial) -> bool:
        return trial.differ_in_shape(first, second)

    # Best is a database with no tie to settle. Failing that, one on which no tie explains the difference.
    for holds in (differ, differ_in_shape):
        proven = holding(holds, holding(seem_to_differ, search.trials(thorough=True)))
        if witness := first_witness(proven, holds, holds, first, second):
            return Comparison(witness)
    suspects = search.trials(thorough=True)
    witness = first_witness(suspects, seem_to_differ, differ, first, second, _MOST_SHRUNK)
    ran = list(holding(lambda trial: trial.runs(first) and trial.runs(second), search.trials(thorough=True)))
    if witness := witness or _one_fails(list(search.trials(thorough=True)), first, second):
        return Comparison(witness)
    if not ran:
        raise QueryError(f"both queries fail: {next(search.trials()).outcome(first)}")
    with_rows = [trial for trial in ran if trial.rows(first) or trial.rows(second)]
    return Comparison(None, len(ran), len(with_rows), sum(map(seem_to_differ, with_rows)))


def _usable(schema: Schema, side: str, sql: str) -> Probe:
    try:
        require_runnable(schema, sql)
    except (QueryError, LimitError) as error:
        raise type(error)(f"query {side}: {error}") from error
    return probe_of(sql, schema)


def _one_fails(trials: list[Trial], a: Probe, b: Probe) -> Witness | None:
    def only_one_runs(trial: Trial) -> bool:
        return trial.runs(a) != trial.runs(b)

    def in_replay_too(trial: Trial) -> bool:
        return isinstance(trial.replayed(a), Result) != isinstance(trial.replayed(b), Result)

    found = next(holding(in_replay_too, holding(only_one_runs, trials)), None)
    small = found and shrunk(found, only_one_runs, in_replay_too)
    return witness_of(small, a, b) if small else None

"""Prove that a mutant is a bug."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

from critique.errors import QueryError
from critique.oracle.engines import Result
from critique.oracle.probe import Probe, probe_of
from critique.oracle.search import Property, Search, holding, search_for, shrunk
from critique.oracle.trial import Trial
from critique.oracle.witness import witness_of
from critique.records import Schema, Witness

_BRIEF = 14
_MOST_SHRUNK = 6
"""A difference that rests on a tie in this many databases is taken to rest on one in all."""


class Proof(NamedTuple):
    witness: Witness
    impact: float | None = None


def prove_wrong_result(
    schema: Schema, original: str, mutant: str, reference: str, quick: bool = False
) -> Proof | None:
    """A database on which the mutant runs, differs from the original, and strays from the reference.

    With `quick`, give up unless the difference shows in the survey.
    """
    before, right = probe_of(original, schema), probe_of(reference, schema)
    try:
        after = probe_of(mutant, schema)
    except QueryError:
        return None

    def shows(trial: Trial) -> bool:
        return trial.seem_to_differ(before, after)

    def seems_to_hold(trial: Trial) -> bool:
        return shows(trial) and trial.strays(right, before, after)

    def holds(trial: Trial) -> bool:
        return seems_to_hold(trial) and all(trial.must_differ(probe, after) for probe in (before, right))

    usual = search_for(before, right, also_for=after)
    if after.left_to_chance or (quick and not any(holding(shows, usual.survey()))):
        return None
    trials = _briefly(usual, shows) if quick else search_for(after, before, right).trials()
    found = first_witness(trials, seems_to_hold, holds, before, after)
    return Proof(found, _impact(usual, before, after)) if found else None


def prove_error(
    schema: Schema, original: str, mutant: str, reference: str, quick: bool = False
) -> Proof | None:
    """A database on which the mutant fails, while the original returns rows and the reference runs."""
    before, right, after = probe_of(original, schema), probe_of(reference, schema), Probe(mutant, schema)

    def holds(trial: Trial) -> bool:
        return not trial.runs(after) and bool(trial.rows(before)) and trial.runs(right)

    search = search_for(before, right, also_for=after)
    if quick and not any(holding(lambda trial: not trial.runs(after), search.survey())):
        return None
    for trial in islice(holding(holds, search.trials()), _MOST_SHRUNK):
        if (small := shrunk(trial, holds, holds)) and not isinstance(small.replayed(after), Result):
            witness = witness_of(small, before, after)
            return Proof(witness) if witness.rows_a else None
    return None


def first_witness(
    trials: Iterable[Trial], seems_to_hold: Property, holds: Property, a: Probe, b: Probe
) -> Witness | None:
    """The first of the trials on which the results differ for good, shrunk."""
    for trial in islice(holding(seems_to_hold, trials), _MOST_SHRUNK):
        if (small := shrunk(trial, seems_to_hold, holds)) and small.differ_in_replay(a, b):
            return witness_of(small, a, b)
    return None


def _briefly(search: Search, shows: Property) -> Iterator[Trial]:
    """The first few of the smaller databases, or of the survey's, on which the mutant shows."""
    return islice(holding(shows, chain(islice(search.trials(), _BRIEF), search.survey())), 4)


def _impact(search: Search, before: Probe, after: Probe) -> float:
    shown = holding(lambda trial: bool(trial.rows(before) or trial.rows(after)), search.survey())
    return round(fmean([trial.impact(before, after) for trial in shown] or [0]), 4)

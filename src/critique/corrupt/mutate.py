"""Choose a bug for a query, and prove it."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from critique.corrupt.registry import OPERATORS
from critique.errors import LimitError, QueryError
from critique.oracle.checks import require_runnable
from critique.oracle.witness import error_witness, wrong_result_witness
from critique.records import Case, Corruption, Effect, Schema, Witness
from critique.seeds import stream
from critique.sql.changes import Change, in_order, overlap, splice
from critique.sql.source import source_of

T = TypeVar("T")

_TRIES_PER_OPERATOR = 8
_PROOFS: dict[Effect, Callable[[Schema, str, str, str], Witness | None]] = {
    "wrong_result": wrong_result_witness,  # first: a bug that runs is preferred to one that fails
    "error": error_witness,
}


@dataclass(frozen=True)
class Mutation:
    """A mutant and its corruption, or the reason why there is none."""

    mutant: str | None = None
    corruption: Corruption | None = None
    skipped: str | None = None


class _Candidate(NamedTuple):
    kind: str
    operator: str
    change: Change


def mutate(case: Case, sql: str, mode: str, seed: int, coder: str = "", iteration: int = 0) -> Mutation:
    """Corrupt the query. The outcome depends on these arguments and on nothing else."""
    # By its words, so that an editor's line endings do not change which bug a query gets.
    search = _Search(case, sql, stream(seed, case.name, coder, iteration, *sql.split()))
    try:
        require_runnable(case.schema, sql)
        corruption = search.every_kind() if mode == "all" else search.one_kind(mode)
    except QueryError as error:
        return Mutation(skipped=f"the query cannot be used: {error}")
    except LimitError as error:
        return Mutation(skipped=str(error))
    if corruption:
        return Mutation(splice(sql, corruption.edits), corruption)
    kinds = mode if mode in OPERATORS else "join, group or date"
    if search.tried:
        return Mutation(skipped=f"no witness was found for any {kinds} edit")
    return Mutation(skipped=f"no {kinds} operator applies to the query")


class _Search:
    def __init__(self, case: Case, sql: str, rng: random.Random) -> None:
        self._case = case
        self._sql = sql
        self._rng = rng
        self.tried = False

    def one_kind(self, mode: str) -> Corruption | None:
        """The first provable edit in a shuffled order: evenly among kinds, then among their operators."""
        kinds = self._shuffled(list(OPERATORS)) if mode == "random" else [mode]
        for effect in _PROOFS:
            for candidate in (candidate for kind in kinds for candidate in self._candidates(kind)):
                contiguous = len(candidate.change.edits) == 1
                if (contiguous or mode != "random") and (corruption := self._prove([candidate], effect)):
                    return corruption
        return None

    def every_kind(self) -> Corruption | None:
        """One edit of each kind, proven alone and together, so that none is idle and none cancel out."""
        for effect in _PROOFS:
            chosen: list[_Candidate] = []
            corruption = None
            for kind in OPERATORS:
                for candidate in self._candidates(kind):
                    alone = self._prove([candidate], effect)
                    together = self._prove([*chosen, candidate], effect) if alone and chosen else alone
                    if together:
                        chosen, corruption = [*chosen, candidate], together
                        break
            if corruption:
                return corruption
        return None

    def _candidates(self, kind: str) -> Iterator[_Candidate]:
        source = source_of(self._sql, self._case.schema)
        for operator in self._shuffled(OPERATORS[kind]):
            for change in self._shuffled(list(operator.changes(source)))[:_TRIES_PER_OPERATOR]:
                yield _Candidate(kind, operator.name, change)

    def _prove(self, candidates: list[_Candidate], effect: Effect) -> Corruption | None:
        self.tried = True
        edits = in_order(edit for candidate in candidates for edit in candidate.change.edits)
        mutant = splice(self._sql, edits)
        if overlap(edits) or mutant == self._sql:
            return None
        try:
            source_of(mutant, self._case.schema)  # a splice that does not parse is our slip, not a bug
            witness = _PROOFS[effect](self._case.schema, self._sql, mutant, self._case.reference)
        except (QueryError, LimitError):
            return None
        if witness is None:
            return None
        return Corruption(
            kind="+".join(candidate.kind for candidate in candidates),
            operator="+".join(candidate.operator for candidate in candidates),
            effect=effect,
            description="; ".join(candidate.change.description for candidate in candidates),
            edits=edits,
            witness=witness,
        )

    def _shuffled(self, values: Sequence[T]) -> list[T]:
        return self._rng.sample(values, len(values))

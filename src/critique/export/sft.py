"""Choose the critiques to train on, whichever source they come from."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from critique.export.examples import Example, Reason, Wishes
from critique.records import VERDICTS, Verdict


class Critique(NamedTuple):
    """One that has passed its source's own checks."""

    example: Example
    subject: Hashable
    """What its critic voted on."""
    output: str
    verdict: Verdict


class Votes:
    """Every model's verdicts on each subject, whether or not their critiques are fit to export."""

    def __init__(self) -> None:
        self._cast: dict[Hashable, set[tuple[Hashable, Verdict]]] = defaultdict(set)

    def add(self, subject: Hashable, critic: Hashable, verdict: Verdict) -> None:
        self._cast[subject].add((critic, verdict))

    def objection(self, subject: Hashable) -> Reason | None:
        """A critic whose repeats differ does not agree with itself."""
        critics, verdicts = map(set, zip(*self._cast[subject], strict=True))
        return Reason.single_critic if len(critics) < 2 else Reason.disputed if len(verdicts) > 1 else None


def select(
    candidates: Iterable[Critique | Reason], votes: Votes, wishes: Wishes
) -> tuple[list[Example], Counter[Reason]]:
    left_out: Counter[Reason] = Counter()
    sound: list[Critique] = []
    for candidate in list(candidates):  # only then are all the votes in
        if isinstance(candidate, Reason):
            left_out[candidate] += 1
        elif wishes.agree and (objection := votes.objection(candidate.subject)):
            left_out[objection] += 1
        elif wishes.too_long(candidate.example.prompt):
            left_out[Reason.too_long] += 1
        else:
            sound.append(candidate)
    kept = _without_repeats(sound)
    left_out[Reason.near_duplicate] = len(sound) - len(kept)
    return kept, left_out


def _without_repeats(critiques: list[Critique]) -> list[Example]:
    """A mutant is nearly its twin, so only critiques with the same verdict are compared."""
    from critique.export.duplicates import repeats  # datasketch takes a second to import

    dropped: set[int] = set()
    for verdict in VERDICTS:
        places = [n for n, critique in enumerate(critiques) if critique.verdict == verdict]
        dropped.update(places[n] for n in repeats([_parts(critiques[n]) for n in places]))
    return [critique.example for n, critique in enumerate(critiques) if n not in dropped]


def _parts(critique: Critique) -> tuple[str, ...]:
    """Without the schema and the style's wording, which every prompt has."""
    return critique.example.replies["completion"], critique.output, critique.example.question

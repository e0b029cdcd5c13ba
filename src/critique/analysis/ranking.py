"""Set the critics against one another."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import combinations
from math import hypot
from typing import Literal

from critique.analysis.ballots import Ballots
from critique.analysis.findings import Comparison, Estimate, Rank
from critique.analysis.kappa import kappa
from critique.analysis.paired import difference, leads, sign_test
from critique.analysis.rates import TAIL, Rate
from critique.analysis.summary import CriticSummary


def balanced_accuracy(catch: Rate, false_positive: Rate) -> Estimate | None:
    """The mean of the two rates of right verdicts. Their intervals' arms add as standard errors do."""
    passed = false_positive.complement()
    if catch.rate is None or catch.interval is None or passed.rate is None or passed.interval is None:
        return None
    value = (catch.rate + passed.rate) / 2
    below, above = (
        hypot(catch.rate - one, passed.rate - other) / 2
        for one, other in zip(catch.interval, passed.interval, strict=True)
    )
    return Estimate(value=value, interval=(value - below, value + above))


def comparisons(
    critics: list[str], mutants: Ballots, correct: Ballots, ordinary: Ballots
) -> list[Comparison]:
    def compare(a: str, b: str) -> Comparison:
        on_mutants, on_correct, on_all = (each.answered_by(a, b) for each in (mutants, correct, ordinary))
        return Comparison(
            critics=(a, b),
            pairs=len(on_all.items),
            kappa=kappa(Counter(zip(*on_all.rejects, strict=True))),
            catch=difference(on_mutants.clusters, *on_mutants.rejects),
            false_positive=difference(on_correct.clusters, *on_correct.rejects),
        )

    return [compare(a, b) for a, b in combinations(critics, 2)]


def ranking(critics: list[CriticSummary], mutants: Ballots, correct: Ballots) -> list[Rank]:
    """By balanced accuracy, or by catch rate if no critic has one. Equal figures share a rank."""
    sides = [(mutants, 1), (correct, -1)]
    by: Literal["balanced_accuracy", "catch"] = "balanced_accuracy"
    scores = {c.critic: c.balanced_accuracy.value for c in critics if c.balanced_accuracy}
    if not scores:
        by, sides = "catch", sides[:1]
        scores = {c.critic: c.catch.rate for c in critics if c.catch.rate is not None}
    scores = {name: round(score, 12) for name, score in scores.items()}  # a tie may differ in its last bit
    order = sorted(scores, key=lambda name: -scores[name])

    def ahead(name: str, other: str) -> bool:
        return scores[name] > scores[other] and _ahead(name, other, sides)

    # A clear lead over the second need be none over the third, whose mistakes may fall on other items.
    close_to_first = tuple(other for other in order[1:] if not ahead(order[0], other))
    return [
        Rank(
            critic=name,
            rank=1 + sum(score > scores[name] for score in scores.values()),
            by=by,
            ahead_of_next=None if following is None else ahead(name, following),
            not_ahead_of=close_to_first if name == order[0] else (),
        )
        for name, following in zip(order, [*order[1:], None], strict=False)
    ]


def _ahead(a: str, b: str, sides: list[tuple[Ballots, int]]) -> bool:
    """Whether a's lead is beyond chance, on the items that both answered.

    Each side has the sign 1 if to reject its items is right, and -1 if it is wrong.
    """
    lead: dict[Hashable, float] = defaultdict(float)
    for ballots, sign in sides:
        both = ballots.answered_by(a, b)
        if not both.items:  # a lead on one rate alone is no lead on both
            return False
        for cluster, rejections in leads(both.clusters, *both.rejects).items():
            lead[cluster] += sign * rejections / len(both.items)
    return sum(lead.values()) > 0 and sign_test(lead.values()) < 2 * TAIL

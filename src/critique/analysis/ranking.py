"""Set the critics against one another."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import combinations
from math import hypot
from typing import Literal

from critique.analysis.findings import Comparison, Estimate, Rank
from critique.analysis.paired import difference, kappa, sign_test
from critique.analysis.rates import TAIL, Rate, tallies
from critique.analysis.reviews import Reviews
from critique.analysis.summary import CriticSummary
from critique.records import Item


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


def comparisons(reviews: Reviews, critics: list[str], items: list[Item]) -> list[Comparison]:
    mutants, correct = _mutants_and_correct(items)
    others = [item for item in items if not (item.seeded or item.label == "correct" or item.twin)]

    def compare(a: str, b: str) -> Comparison:
        on_mutants, on_correct = reviews.paired(a, b, mutants), reviews.paired(a, b, correct)
        on_all = on_mutants + on_correct + reviews.paired(a, b, others)
        return Comparison(
            critics=(a, b),
            pairs=len(on_all),
            kappa=kappa(on_all),
            catch=difference(on_mutants),
            false_positive=difference(on_correct),
        )

    return [compare(a, b) for a, b in combinations(critics, 2)]


def ranking(reviews: Reviews, critics: list[CriticSummary], items: list[Item]) -> list[Rank]:
    """By balanced accuracy, or by catch rate if no critic has one. Equal figures share a rank."""
    mutants, correct = _mutants_and_correct(items)
    by: Literal["balanced_accuracy", "catch"] = "balanced_accuracy"
    scores = {c.critic: c.balanced_accuracy.value for c in critics if c.balanced_accuracy}
    if not scores:
        by, correct = "catch", []
        scores = {c.critic: c.catch.rate for c in critics if c.catch.rate is not None}
    scores = {name: round(score, 12) for name, score in scores.items()}  # a tie may differ in its last bit
    order = sorted(scores, key=lambda name: -scores[name])
    return [
        Rank(
            critic=name,
            rank=1 + sum(score > scores[name] for score in scores.values()),
            by=by,
            ahead_of_next=None
            if following is None
            else scores[name] > scores[following] and _ahead(reviews, name, following, mutants, correct),
        )
        for name, following in zip(order, [*order[1:], None], strict=False)
    ]


def _ahead(reviews: Reviews, a: str, b: str, mutants: list[Item], correct: list[Item]) -> bool:
    """Whether a's lead is beyond chance, on the items that both answered."""
    leads: dict[Hashable, float] = defaultdict(float)
    for items, sign in ((mutants, 1), (correct, -1)):
        pairs = reviews.paired(a, b, items)
        for cluster, (lead, _) in tallies((cluster, x - y) for cluster, x, y in pairs).items():
            leads[cluster] += sign * lead / len(pairs)
    return sum(leads.values()) > 0 and sign_test(leads.values()) < 2 * TAIL


def _mutants_and_correct(items: list[Item]) -> tuple[list[Item], list[Item]]:
    return [item for item in items if item.seeded], [item for item in items if item.label == "correct"]

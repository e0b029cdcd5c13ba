"""How scores fall as bugs are added: AUROC and rank correlation, with intervals that respect clusters."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from math import fsum, sqrt
from typing import NamedTuple

from critique.analysis.findings import Estimate
from critique.analysis.grouping import grouped
from critique.analysis.rates import effective_size, share_interval

_Table = Counter[tuple[int, float]]
"""How many reviews have each number of bugs and each score."""
_DECIMALS = 9
"""Scores are sums and means, so two that are equal may differ in their last bits."""


class Scored(NamedTuple):
    cluster: Hashable
    bugs: int
    score: float


def auroc(reviews: Iterable[Scored]) -> Estimate | None:
    """The chance that a correct query scores above a mutant; a tie counts half. None without both.

    >>> auroc([Scored("a", 0, 5), Scored("a", 1, 2), Scored("b", 0, 4), Scored("b", 2, 4)]).value
    0.875
    """
    return _estimate(_auroc, [review._replace(bugs=min(review.bugs, 1)) for review in reviews])


def rank_correlation(reviews: Iterable[Scored]) -> Estimate | None:
    """Spearman's, with mean ranks for ties. None if the scores, or the numbers of bugs, are all the same."""
    if not (share := _estimate(_spearman_as_share, list(reviews))):
        return None
    low, high = share.interval
    return Estimate(value=2 * share.value - 1, interval=(2 * low - 1, 2 * high - 1))


def _estimate(statistic: Callable[[_Table], float | None], reviews: list[Scored]) -> Estimate | None:
    """For a statistic from 0 to 1. A jackknife over the clusters gives its variance.

    That alone would give no width to a perfect result on three queries. So the interval is that of a rate
    with the same variance, on as many clusters as the smaller side of the comparison is worth.
    """
    cells = [(review.cluster, (review.bugs, round(review.score, _DECIMALS))) for review in reviews]
    table = Counter(cell for _, cell in cells)
    if (value := statistic(table)) is None:
        return None
    alike = Counter(tuple(sorted(cluster)) for cluster in grouped(cells).values())
    without = [(statistic(table - Counter(cluster)), count) for cluster, count in alike.items()]
    fewest = min(bugs for bugs, _ in table)
    sides = grouped((review.bugs == fewest, review.cluster) for review in reviews).values()
    worth = min(effective_size([(size, 1) for size in Counter(side).values()]) for side in sides)
    # If one cluster holds all of a side, nothing is known of the variance, and 1 stands for the largest.
    variance = fsum(count * (1 if rest is None else (rest - value) ** 2) for rest, count in without)
    return Estimate(value=value, interval=share_interval(value, worth, variance * worth))


def _auroc(table: _Table) -> float | None:
    ranks = _centred_ranks(table, 1)
    correct = {score: count for (bugs, score), count in table.items() if not bugs}
    pairs = sum(correct.values()) * (table.total() - sum(correct.values()))
    return (pairs + sum(ranks[score] * n for score, n in correct.items())) / (2 * pairs) if pairs else None


def _spearman_as_share(table: _Table) -> float | None:
    by_bugs, by_score = _centred_ranks(table, 0), _centred_ranks(table, 1)
    ranked = [(by_bugs[bugs], by_score[score], count) for (bugs, score), count in table.items()]
    spread = sum(n * x * x for x, _, n in ranked) * sum(n * y * y for _, y, n in ranked)
    if not spread:
        return None
    return min(1, max(0, (1 + sum(n * x * y for x, y, n in ranked) / sqrt(spread)) / 2))


def _centred_ranks(table: _Table, axis: int) -> dict[float, int]:
    """For each value, how many are below it less how many are above: whole numbers, so sums are exact."""
    counts: Counter[float] = Counter()
    for cell, count in table.items():
        counts[cell[axis]] += count
    ranks, below, total = {}, 0, counts.total()
    for value in sorted(counts):
        ranks[value] = below - (total - below - counts[value])
        below += counts[value]
    return ranks

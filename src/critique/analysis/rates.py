"""A rate, with its count and a 95% interval that respects clusters."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from statistics import NormalDist

from critique.records import Frozen

_Z = NormalDist().inv_cdf(0.975)


class Rate(Frozen):
    hits: int
    total: int
    rate: float | None
    interval: tuple[float, float] | None

    def complement(self) -> "Rate":
        misses = self.total - self.hits
        interval = self.interval and (1 - self.interval[1], 1 - self.interval[0])
        return Rate(
            hits=misses, total=self.total, rate=misses / self.total if self.total else None, interval=interval
        )


def clustered_rate(observations: Iterable[tuple[Hashable, bool]]) -> Rate:
    """The rate of (cluster, hit) pairs. Asking again about the same query does not narrow the interval.

    Observations in one cluster are taken to be fully correlated, the worst case, which leaves Kish's
    effective sample size. With clusters of one size, that is the number of clusters.

    >>> once = clustered_rate([("a", True), ("b", False)])
    >>> thrice = clustered_rate([("a", True), ("b", False)] * 3)
    >>> thrice.total, thrice.interval == once.interval
    (6, True)
    """
    sizes: Counter[Hashable] = Counter()
    hits = 0
    for cluster, hit in observations:
        sizes[cluster] += 1
        hits += hit
    return rate(hits, sizes.total(), effective_size([(size, 1) for size in sizes.values()]))


def effective_size(groups: list[tuple[int, int]]) -> float:
    """For groups of (observations, how many independent ones they are worth): what all are worth."""
    spread = sum(size**2 / worth for size, worth in groups if size)
    return sum(size for size, _ in groups) ** 2 / spread if spread else 0


def rate(hits: int, total: int, effective: float) -> Rate:
    """Wilson's interval, for a sample worth `effective` independent observations."""
    if not total:
        return Rate(hits=0, total=0, rate=None, interval=None)
    share, pull = hits / total, _Z**2 / effective
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    interval = (centre - margin if hits else 0.0, centre + margin if hits < total else 1.0)
    return Rate(hits=hits, total=total, rate=share, interval=interval)

"""A rate, with its count and a 95% interval that respects clusters."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache

from critique.records import Frozen

TAIL = 0.025
"""The chance that each end of an interval is allowed of being wrong."""

Tally = tuple[int, int]
"""One cluster's hits and observations."""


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
    """The rate of (cluster, hit) pairs. The same answer, given again, does not narrow the interval.

    >>> once = clustered_rate([("a", True), ("b", False)])
    >>> thrice = clustered_rate([("a", True), ("b", False)] * 3)
    >>> thrice.total, thrice.interval == once.interval
    (6, True)
    """
    return tallied_rate(tallies(observations).values())


def tallies(observations: Iterable[tuple[Hashable, int]]) -> dict[Hashable, Tally]:
    """For each cluster, the sum and the number of its observations."""
    found: dict[Hashable, Tally] = {}
    for cluster, hit in observations:
        hits, size = found.get(cluster, (0, 0))
        found[cluster] = hits + hit, size + 1
    return found


def tallied_rate(clusters: Iterable[Tally]) -> Rate:
    return _tallied_rate(tuple(sorted(clusters)))


@lru_cache(maxsize=4096)  # a suite of many small cases asks for the same few rates again and again
def _tallied_rate(clusters: tuple[Tally, ...]) -> Rate:
    hits, total = sum(hits for hits, _ in clusters), sum(size for _, size in clusters)
    if not total:
        return rate(0, 0, 0)
    squares = sum(size**2 for _, size in clusters)
    # In integers until the one division, so that the order of the reviews cannot move the last digit.
    residuals = sum(n * (h * total - hits * size) ** 2 for (h, size), n in Counter(clusters).items())
    return rate(hits, total, total**2 / squares, residuals / (total**2 * squares))


def worth(clusters: Collection[Tally]) -> float:
    """How many clusters of equal size these are worth (Kish's effective size)."""
    return effective_size([(size, 1) for _, size in clusters])


def effective_size(groups: list[tuple[int, int]]) -> float:
    """For groups of (observations, how many independent ones they are worth): what all are worth."""
    spread = sum(size**2 / worth for size, worth in groups if size)
    return sum(size for size, _ in groups) ** 2 / spread if spread else 0


def rate(hits: int, total: int, clusters: float, variance: float | None = None) -> Rate:
    """For that many clusters, whose own rates have that variance: by default, each is all hits or none."""
    if not total:
        return Rate(hits=0, total=0, rate=None, interval=None)
    share = hits / total
    variance = share * (1 - share) if variance is None else variance
    interval = _low_end(share, clusters, variance), 1 - _low_end((total - hits) / total, clusters, variance)
    return Rate(hits=hits, total=total, rate=share, interval=interval)


def _low_end(share: float, clusters: float, variance: float) -> float:
    """Gaffke's bound, by a beta distribution with its mean and variance.

    It is the Bayesian bootstrap of the clusters with one more that has no hit. That one stands for the
    queries that are unlike any seen, which a variance estimated from few clusters would overlook. For
    clusters that are all hits or none, this is exactly the Clopper-Pearson bound.
    """
    from scipy.special import betaincinv

    if not share:
        return 0.0
    mean = share * clusters / (clusters + 1)
    spread = (clusters * variance + mean * share) / ((clusters + 1) * (clusters + 2))
    size = mean * (1 - mean) / spread - 1
    return float(betaincinv(mean * size, (1 - mean) * size, TAIL))

"""The same-model effect: what is left of a coder x critic table once coders and critics are allowed for."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from math import fsum, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from critique.analysis.rates import TAIL, Tally, worth

Key = tuple[str, str]
"""A coder and a critic."""
Table = dict[Key, dict[Hashable, Tally]]

_POWER = 0.8
DETECTABLE = NormalDist().inv_cdf(1 - TAIL) + NormalDist().inv_cdf(_POWER)
"""An effect of this many standard errors is found four times in five."""


class Contrast(NamedTuple):
    value: float
    error: float
    """The standard error."""
    degrees: float

    def reach(self, tail: float) -> float:
        """How far from the value a bound lies that is wrong with this chance."""
        from scipy.special import stdtrit

        return self.error * float(stdtrit(self.degrees, 1 - tail))


def weights(same_model: dict[Key, bool]) -> dict[Key, float]:
    """Each cell's weight in the effect. Empty if coders and critics alone could account for any effect.

    They give the least-squares coefficient of "another model wrote it", beside a term for each coder and
    for each critic. So they add up to 0 in every row and every column.

    >>> weights({("a", "a"): True, ("a", "b"): False, ("b", "a"): False, ("b", "b"): True})
    {('a', 'a'): -0.5, ('a', 'b'): 0.5, ('b', 'a'): 0.5, ('b', 'b'): -0.5}
    >>> weights({("a", "a"): True, ("a", "b"): False})
    {}
    """
    left = {key: float(not same) for key, same in same_model.items()}
    moved = 1.0
    while moved > 1e-13:  # a full table takes one round, and one with gaps converges
        moved = 0.0
        for side in (0, 1):
            lines = defaultdict(list)
            for key, value in left.items():
                lines[key[side]].append(value)
            means = {line: fmean(values) for line, values in lines.items()}
            left = {key: value - means[key[side]] for key, value in left.items()}
            moved = max([moved, *map(abs, means.values())])
    squares = fsum(value**2 for value in left.values())
    return {key: value / squares for key, value in left.items() if abs(value) > 1e-9}


def in_points(table: Table, weight: dict[Key, float]) -> Contrast:
    """The effect as a difference of catch rates."""
    value = fsum(weight[key] * _share(table[key]) for key in weight)
    return _contrast(value, table, weight, unseen=1)


def in_ratios(table: Table, weight: dict[Key, float]) -> list[Contrast]:
    """The effect on the logarithm of the catch rate, and on that of the miss rate.

    A weaker critic and a harder coder, which add up on one scale, leave an interaction on every other.
    These two are the extremes: points, log-odds and probits all lie between them.
    """

    def on_scale(scale: Callable[[float], float], slope: Callable[[float], float]) -> Contrast:
        shares = {key: _inside(table[key]) for key in weight}
        value = fsum(weight[key] * scale(share) for key, share in shares.items())
        return _contrast(value, table, {key: weight[key] * slope(shares[key]) for key in weight}, unseen=0.5)

    return [on_scale(log, lambda p: 1 / p), on_scale(lambda p: -log(1 - p), lambda p: 1 / (1 - p))]


def sampling_variance(table: Table, weight: dict[Key, float]) -> float:
    """Of the weighted sum of the cells' rates. A cluster's part in every cell is one observation."""
    influence: dict[Hashable, float] = defaultdict(float)
    for key in weight:
        share, total = _share(table[key]), sum(size for _, size in table[key].values())
        for cluster, (hits, size) in table[key].items():
            # A cluster pulls the rate towards itself, which hides part of its residual.
            influence[cluster] += weight[key] * (hits - share * size) / sqrt(total * (total - size))
    return fsum(part**2 for part in influence.values())


def _contrast(value: float, table: Table, weight: dict[Key, float], unseen: float) -> Contrast:
    """Each cell is given `unseen` more clusters that go the other way, so that n of n is not certainty."""
    sizes = {key: worth(table[key].values()) for key in weight}
    doubt = unseen * fsum((weight[key] / (sizes[key] + 1)) ** 2 for key in weight)
    return Contrast(value, sqrt(sampling_variance(table, weight) + doubt), max(min(sizes.values()) - 1, 1))


def _share(cell: dict[Hashable, Tally]) -> float:
    hits, total = map(sum, zip(*cell.values(), strict=True))
    return float(hits / total)


def _inside(cell: dict[Hashable, Tally]) -> float:
    """The rate, with half a cluster of hits and half of misses, so that it has a logarithm."""
    clusters = worth(cell.values())
    return (_share(cell) * clusters + 0.5) / (clusters + 1)

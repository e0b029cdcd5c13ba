"""Figures with 95% intervals, from rows that have weights and come in clusters.

Every interval is the one that a run's rates have. Any other figure is mapped onto 0 to 1 for it, and gets
its standard error from each row's *influence*: how far it moves with the logarithm of the row's weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from critique.analysis.rates import Rate, share_interval

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

_RARE = 1 / 3
"""Where fewer rows than this differ from the commonest value, a coefficient rests on those few."""


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    interval: tuple[float, float] | None = None


UNDEFINED = Estimate()


@dataclass(frozen=True)
class Design:
    """How the rows came to be graded."""

    weights: Floats
    """How many rows each stands for."""
    clusters: Codes

    def only(self, rows: Mask | Codes) -> Self:
        return type(self)(self.weights[rows], numbered(self.clusters[rows]))

    def error(self, influence: Floats) -> float:
        """The squared standard error."""
        return float(np.square(np.bincount(self.clusters, influence)).sum())

    def worth(self, among: Mask | bool = True) -> float:
        """How many independent rows of equal weight these are worth.

        An interval allows for one more such row, unlike any seen. It weighs no less than the heaviest row,
        because a judge's errors can hide among the rows that were least likely to be drawn.
        """
        sizes = np.bincount(self.clusters, self.weights * among)
        total = sizes.sum()
        return float(total / max(np.square(sizes).sum() / total, self.weights.max()))


def numbered(values: Floats | Codes) -> Codes:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


def bounded(value: float, error: float, worth: float, low: float = 0, high: float = 1) -> Estimate:
    """A figure that cannot leave the range from `low` to `high`."""
    span = high - low
    value = min(max(float(value), low), high)
    # Rounding keeps a perfect figure that is off in its last digit from passing for an imperfect one.
    part, error = round((value - low) / span, 12), error / span / span
    if part * (1 - part) and error:
        worth = min(worth, part * (1 - part) / error)  # no variance is greater than that of all or none
    start, end = share_interval(part, worth, error * worth)
    return Estimate(value, (min(low + start * span, value), max(low + end * span, value)))


def mean(values: Floats, design: Design, low: float, high: float, among: Mask | bool = True) -> Estimate:
    weights = design.weights * among
    if not (total := weights.sum()):
        return UNDEFINED
    value = float((weights * values).sum() / total)
    if low == high:
        return Estimate(low)
    return bounded(value, design.error(weights * (values - value) / total), design.worth(among), low, high)


def share(hits: Mask, design: Design, among: Mask | None = None) -> Rate:
    """The counts are of rows as they were graded. The rate is weighted."""
    among = np.ones_like(hits) if among is None else among
    found = mean(hits.astype(float), design, 0, 1, among)
    return Rate(
        hits=int((hits & among).sum()), total=int(among.sum()), rate=found.value, interval=found.interval
    )


def coefficient(value: float, influence: Floats, design: Design, columns: tuple[Codes, Codes]) -> Estimate:
    """A kappa or a correlation of two columns."""
    worth, total = design.worth(), design.weights.sum()
    varied = np.mean([1 - np.bincount(codes, design.weights).max() / total for codes in columns])
    # A coefficient is fitted to its rows, so that on few of them their influence is too small.
    error = design.error(influence) * (1 + 6 / worth)
    return bounded(round(value, 14), error, worth * min(1, max(float(varied), 1e-6) / _RARE), -1, 1)

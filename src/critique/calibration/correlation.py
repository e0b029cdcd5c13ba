"""Pearson's r, Spearman's rho and Kendall's tau-b: over all rows, and as the mean of each group's value."""

from dataclasses import dataclass

import numpy as np

from critique.calibration.estimates import (
    UNDEFINED,
    Codes,
    Design,
    Estimate,
    Floats,
    Mask,
    bounded,
    coefficient,
    mean,
    numbered,
)
from critique.calibration.ranks import Ranking, concordance
from critique.calibration.results import Correlations, Within

_NONE = Correlations(UNDEFINED, UNDEFINED, UNDEFINED)
_Fit = tuple[Floats, Floats]
"""Each group's value, and each row's influence on its group's."""


def correlations(x: Floats, y: Floats, design: Design) -> Correlations:
    if _is_constant(x) or _is_constant(y):
        return _NONE
    columns = numbered(x), numbered(y)
    fits = _fits(x, y, _Groups(np.zeros(len(x), np.intp), design.weights))
    return Correlations(*(coefficient(value[0], influence, design, columns) for value, influence in fits))


def within(x: Floats, y: Floats, groups: Codes, design: Design) -> Within:
    """A group in which either column is constant has no value, and is counted apart."""
    groups = numbered(groups)
    defined = _varies(x, groups) & _varies(y, groups)
    if not defined.any():
        return Within(_NONE, 0, len(defined))
    rows = defined[groups]
    kept = _Groups(numbered(groups[rows]), design.weights[rows])
    firsts = np.unique(kept.codes, return_index=True)[1]
    alike = Design(np.ones(len(firsts)), design.clusters[rows][firsts])
    means: list[Estimate] = [
        mean(value.round(14), alike, -1, 1) for value, _ in _fits(x[rows], y[rows], kept)
    ]
    return Within(Correlations(*means), len(firsts), len(defined) - len(firsts))


def spearman_gap(x: Floats, y: Floats, other: Floats, design: Design) -> Estimate:
    """The rho of x with y, less that of x with the other."""
    if any(map(_is_constant, (x, y, other))):
        return UNDEFINED
    whole = _Groups(np.zeros(len(x), np.intp), design.weights)
    by_x, *others = (Ranking.of(numbered(values), whole.codes) for values in (x, y, other))
    (one, its_influence), (two, influence) = (_spearman(by_x, ranking, whole) for ranking in others)
    return bounded(one[0] - two[0], design.error(its_influence - influence), design.worth(), -2, 2)


@dataclass(frozen=True)
class _Groups:
    codes: Codes
    weights: Floats

    def total(self, values: Floats | float) -> Floats:
        return np.bincount(self.codes, self.weights * values).astype(float)

    def mean(self, values: Floats) -> Floats:
        """For each row, that of its group."""
        return (self.total(values) / self.total(1))[self.codes]

    def standardised(self, values: Floats) -> tuple[Floats, Floats]:
        centred = values - self.mean(values)
        unit = self.mean(np.abs(centred))  # a judge's probabilities can be too small to square
        deviation = unit * np.sqrt(self.mean((centred / unit) ** 2))
        return centred / deviation, deviation


def _is_constant(values: Floats) -> bool:
    return not len(values) or bool(values.min() == values.max())


def _varies(values: Floats, groups: Codes) -> Mask:
    firsts = np.unique(groups, return_index=True)[1]
    return np.bincount(groups, values != values[firsts][groups]) > 0


def _fits(x: Floats, y: Floats, groups: _Groups) -> tuple[_Fit, _Fit, _Fit]:
    places = numbered(x), numbered(y)
    rankings = Ranking.of(places[0], groups.codes), Ranking.of(places[1], groups.codes)
    return _pearson(x, y, groups), _spearman(*rankings, groups), _kendall(places, rankings, groups)


def _pearson(x: Floats, y: Floats, groups: _Groups) -> _Fit:
    (u, _), (v, _) = groups.standardised(x), groups.standardised(y)
    sizes = groups.total(1)
    r = groups.total(u * v) / sizes
    shares, leverage = groups.weights / sizes[groups.codes], (u**2 + v**2) / 2
    # An outlier pulls the line to itself, and so hides its own influence.
    return r, shares * (u * v - r[groups.codes] * leverage) / np.maximum(1 - shares * leverage, 0.1)


def _spearman(by_x: Ranking, by_y: Ranking, groups: _Groups) -> _Fit:
    """Pearson's r of the mid-ranks. A row also moves the ranks of all the others."""
    x, y = by_x.balance(groups.weights), by_y.balance(groups.weights)
    rho, influence = _pearson(x, y, groups)
    (u, spread_x), (v, spread_y) = groups.standardised(x), groups.standardised(y)
    shares, own = groups.weights / groups.total(1)[groups.codes], rho[groups.codes]
    through_x = by_x.balance(shares * (v - own * u) / spread_x)
    through_y = by_y.balance(shares * (u - own * v) / spread_y)
    return rho, influence - groups.weights * (through_x + through_y)


def _kendall(places: tuple[Codes, Codes], rankings: tuple[Ranking, Ranking], groups: _Groups) -> _Fit:
    concordant = concordance(*places, groups.codes, groups.weights)
    untied_x, untied_y = (np.add(*ranking.sides(groups.weights)) for ranking in rankings)
    pairs_x, pairs_y = groups.total(untied_x), groups.total(untied_y)
    pairs, each = np.sqrt(pairs_x * pairs_y), groups.codes
    tau = groups.total(concordant) / pairs
    through_ties = tau[each] * (untied_x / pairs_x[each] + untied_y / pairs_y[each])
    return tau, groups.weights * (2 * concordant / pairs[each] - through_ties)

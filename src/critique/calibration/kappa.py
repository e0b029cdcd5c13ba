"""Cohen's kappa."""

import numpy as np

from critique.calibration.estimates import UNDEFINED, Codes, Design, Estimate, Floats, coefficient


def kappa(human: Codes, judge: Codes, distances: Floats, design: Design) -> Estimate:
    """One less the ratio of the mean distance between two grades to what chance would give."""
    if not len(human):
        return UNDEFINED
    shares = design.weights / design.weights.sum()
    people, judges = (np.bincount(grades, shares, len(distances)) for grades in (human, judge))
    if not (expected := people @ distances @ judges):
        return UNDEFINED
    apart = distances[human, judge]
    ratio = (shares * apart).sum() / expected
    by_chance = (distances @ judges)[human] + (people @ distances)[judge] - expected
    influence = shares * (ratio * by_chance - apart) / expected
    return coefficient(float(1 - ratio), influence, design, (human, judge))


def distances(levels: Floats, power: int) -> Floats:
    """Between each two grades: linear for a power of 1, and quadratic for 2."""
    return np.abs(np.subtract.outer(levels, levels)) ** power

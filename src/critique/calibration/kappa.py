"""Cohen's kappa of weighted rows, with its interval."""

import numpy as np

from critique.analysis.kappa import kappa as kappa_of_table
from critique.calibration.estimates import UNDEFINED, Codes, Design, Estimate, Floats, coefficient


def kappa(human: Codes, judge: Codes, distances: Floats, design: Design) -> Estimate:
    size, shares = len(distances), design.weights / design.weights.sum()
    cells = np.bincount(human * size + judge, shares).tolist()
    table = {divmod(n, size): share for n, share in enumerate(cells) if share}
    if (value := kappa_of_table(table, distances.item)) is None:
        return UNDEFINED
    people, judges = (np.bincount(grades, shares, size) for grades in (human, judge))
    expected = people @ distances @ judges
    by_chance = (distances @ judges)[human] + (people @ distances)[judge] - expected
    influence = shares * ((1 - value) * by_chance - distances[human, judge]) / expected
    return coefficient(value, influence, design, (human, judge))


def distances(levels: Floats, power: int) -> Floats:
    """Between each two grades: linear for a power of 1, and quadratic for 2."""
    return np.abs(np.subtract.outer(levels, levels)) ** power

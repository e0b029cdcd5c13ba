"""Weighted ranks and concordant pairs within groups, for all groups at once and in O(n log n)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from critique.calibration.estimates import Codes, Floats, Mask


@dataclass(frozen=True)
class Ranking:
    """Rows that stand group by group, and in each group by their values."""

    order: Codes
    groups: tuple[Codes, Codes]
    """For each place in that order, where its group starts and ends."""
    ties: tuple[Codes, Codes]

    @classmethod
    def of(cls, values: Codes, groups: Codes, order: Codes | None = None) -> Self:
        order = np.lexsort((values, groups)) if order is None else order
        new_group = np.diff(groups[order], prepend=-1) != 0
        return cls(order, _runs(new_group), _runs(new_group | (np.diff(values[order], prepend=-1) != 0)))

    def sides(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each row, the weight of its group's rows with a lower value, and with a higher one."""
        before = np.concatenate(([0], np.cumsum(weights[self.order])))
        below, above = np.empty_like(weights), np.empty_like(weights)
        below[self.order] = before[self.ties[0]] - before[self.groups[0]]
        above[self.order] = before[self.groups[1]] - before[self.ties[1]]
        return below, above

    def balance(self, weights: Floats) -> Floats:
        """The weight below less that above: twice the distance of a row's mid-rank from the middle."""
        below, above = self.sides(weights)
        return below - above


def concordance(x: Codes, y: Codes, groups: Codes, weights: Floats) -> Floats:
    """For each row, the weight of its group's rows that are concordant with it, less that of the discordant.

    Two values of y are told apart by the first bit in which they differ. So each bit in turn settles the
    pairs that agreed on the bits before it, and then splits the groups.
    """
    if y.max() > x.max():
        x, y = y, x
    order, found = np.lexsort((x, groups)), np.zeros_like(weights)
    for place in reversed(range(int(y.max()).bit_length())):
        high = (y >> place & 1).astype(bool)
        ranking = Ranking.of(x, groups, order)
        found += np.where(high, ranking.balance(weights * ~high), -ranking.balance(weights * high))
        groups, order = groups * 2 + high, np.concatenate((order[~high[order]], order[high[order]]))
    return found


def _runs(is_first: Mask) -> tuple[Codes, Codes]:
    edges, run = np.append(np.flatnonzero(is_first), len(is_first)), np.cumsum(is_first)
    return edges[run - 1], edges[run]

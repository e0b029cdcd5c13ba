"""Draw rows for people to grade: a random sample from the favoured rows, and one from the others."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from critique.calibration.estimates import Codes, Floats, Mask, bounded

EXPECTED_AGREEMENT = 0.8
_LEAST = 2
"""From each stratum, since one with no graded row is in no figure."""


@dataclass(frozen=True)
class Frame:
    """The rows that can be drawn."""

    ids: Sequence[str]
    favoured: Mask
    clusters: Codes
    favour: float
    """How many times as likely a favoured row is to be drawn."""

    def quotas(self, size: int) -> tuple[int, int]:
        """How many of the other rows a sheet of that size takes, and how many of the favoured."""
        favoured = int(self.favoured.sum())
        others = len(self.ids) - favoured
        wanted = round(size * self.favour * favoured / (self.favour * favoured + others))
        least = min(_LEAST, size // 2)
        taken = min(max(wanted, least), size - min(least, others), favoured)
        taken = max(taken, size - others)
        return size - taken, taken

    def chances(self, size: int) -> Floats:
        stratum = self.favoured.astype(int)
        return np.asarray(np.array(self.quotas(size))[stratum] / np.bincount(stratum)[stratum])


def draw(frame: Frame, size: int, seed: int) -> list[int]:
    """In an order of their own, so that it tells nothing, and so that the top of a sheet is a sample too.

    A row's lot depends only on the seed and its id. So a larger sheet holds the rows of a smaller one.
    """
    by_lot = np.argsort([_lot("draw", seed, id_) for id_ in frame.ids])
    strata = by_lot[~frame.favoured[by_lot]], by_lot[frame.favoured[by_lot]]
    drawn = [int(n) for rows, quota in zip(strata, frame.quotas(size), strict=True) for n in rows[:quota]]
    return sorted(drawn, key=lambda n: _lot("order", seed, frame.ids[n]))


def precision(frame: Frame, size: int, agreement: float = EXPECTED_AGREEMENT) -> float:
    """Half the width to expect of the interval on agreement, if a row's agreement is its own."""
    weights, total = 1 / frame.chances(size), len(frame.ids)
    # What the square of each cluster's drawn weight comes to, on average.
    squares = np.square(np.bincount(frame.clusters)).sum() + (weights - 1).sum()
    error = agreement * (1 - agreement) * weights.sum() / total**2
    low, high = bounded(agreement, error, total / max(squares / total, weights.max())).interval or (0, 1)
    return (high - low) / 2


def rows_needed(frame: Frame, wanted: float, agreement: float = EXPECTED_AGREEMENT) -> int | None:
    """None if all the rows are too few."""
    sizes = range(min(2, len(frame.ids)), len(frame.ids) + 1)
    found = bisect_left(sizes, True, key=lambda size: precision(frame, size, agreement) <= wanted)
    return sizes[found] if found < len(sizes) else None


def _lot(purpose: str, seed: int, id_: str) -> int:
    text = f"{purpose} {seed} {id_}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=7).digest())

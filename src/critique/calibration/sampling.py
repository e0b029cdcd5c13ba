"""How the graded rows were drawn, and so how many rows each stands for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from critique.calibration.columns import Column
from critique.calibration.estimates import Floats, Mask
from critique.calibration.joining import ID
from critique.calibration.keys import KEY, Key, fingerprint, read_key
from critique.calibration.origin import ORIGIN
from critique.errors import InputError
from critique.tables import Table, as_text

_UNLIKELY = 0.001
_SLACK = 1.5
"""Weights from chances add up only roughly to the number of rows that were drawn from."""


class Even(NamedTuple):
    """Nothing is known, so every row is taken to have had the same chance."""

    favoured: Mask
    """The rows that a sheet would favour."""

    def weights(self, graded: Mask) -> Floats:
        return np.ones(len(graded))

    def covers(self, graded: Mask) -> bool:
        return True

    def doubts(self, graded: Mask, answered: Mask) -> Iterator[str]:
        """Grades that were copied out of a sheet have lost their keys, and it shows."""
        from scipy.special import bdtrc

        found, size, usual = int(self.favoured[graded].sum()), int(graded.sum()), self.favoured[answered]
        if found and bdtrc(found - 1, size, usual.mean()) < _UNLIKELY:
            yield (
                f"{found / size:.0%} of the graded rows are flagged or disputed, but {usual.mean():.0%} of "
                f"all, so the figures are biased. If the grades come from a sheet, keep its column '{KEY}'."
            )


class Chances(NamedTuple):
    """From a column."""

    inverses: Floats

    def weights(self, graded: Mask) -> Floats:
        return self.inverses

    def covers(self, graded: Mask) -> bool:
        """The table holds the rows that the sample was drawn from, and not just the sample."""
        return bool(self.inverses[graded].sum() <= _SLACK * len(graded))

    def doubts(self, graded: Mask, answered: Mask) -> Iterator[str]:
        yield from ()


class Strata(NamedTuple):
    """From a sheet's keys."""

    favoured: Mask
    sizes: Floats
    """For each row, how many had its chance."""
    frame: int

    def weights(self, graded: Mask) -> Floats:
        """By how many of each stratum were graded, not drawn, so that a sheet may be partly filled."""
        counts = np.bincount(self.favoured[graded], minlength=2)
        return np.asarray(self.sizes / np.maximum(counts[self.favoured.astype(int)], 1))

    def covers(self, graded: Mask) -> bool:
        return self.frame <= len(graded)

    def doubts(self, graded: Mask, answered: Mask) -> Iterator[str]:
        if graded.any() and (unseen := self.frame - round(float(self.weights(graded)[graded].sum()))):
            kind = "neither flagged nor disputed" if self.favoured[graded].any() else "flagged or disputed"
            yield (
                f"No graded row stands for the {unseen:,} of {self.frame:,} rows that were {kind}, "
                "so the figures leave them out. Grade more of the sheet."
            )
        if answered.sum() > self.frame:
            yield (
                f"The sheet was drawn from {self.frame:,} rows, and {answered.sum():,} now have an answer. "
                "The figures hold only if the others are like them."
            )


def read_chances(column: Column, graded: Mask) -> Chances:
    chances = np.array(column.table.numbers(column.name), float)
    if (wrong := graded & ~((chances >= 1e-12) & (chances <= 1))).any():
        where = column.where(int(wrong.argmax()))
        raise InputError(f"{where}: '{column.name}' must be a chance above 0 and at most 1")
    return Chances(1 / np.where(graded, chances, 1))


def read_strata(sheet: Table, base: Table, ids: Sequence[str] | None, graded: Mask) -> Strata | None:
    """The two tables are lined up. None if people's grades are not on a sheet."""
    if sheet.find(ORIGIN) and not sheet.find(KEY):
        raise InputError(f"{sheet.source} has lost its column '{KEY}', which holds each row's chance")
    if not sheet.find(KEY) or not graded.any():
        return None
    if ids is None:
        raise InputError(f"{sheet.source} has lost its column '{ID}', without which '{KEY}' cannot be read")
    rows, favoured, sizes = np.flatnonzero(graded), np.zeros(len(ids), bool), np.zeros(len(ids))
    keys = list(_keys(sheet, base, ids, rows.tolist()))
    if len({(key.frame, key.stratum if key.favoured else key.frame - key.stratum) for key in keys}) > 1:
        raise InputError(f"{sheet.source} mixes sheets that were drawn from different rows; give each alone")
    favoured[rows], sizes[rows] = [key.favoured for key in keys], [key.stratum for key in keys]
    return Strata(favoured, sizes, keys[0].frame)


def _keys(sheet: Table, base: Table, ids: Sequence[str], rows: Sequence[int]) -> Iterator[Key]:
    column, output = sheet.column(KEY), None if base is sheet else base.find("output")
    for n in rows:
        row, judged = sheet.rows[n], base.rows[n]
        if not (key := read_key(as_text(row.cells.get(column)), ids[n])):
            raise InputError(
                f"{sheet.where(row)}: '{KEY}' is missing or not this row's, so its chance is unknown. "
                "Was the row added by hand, or were only some columns sorted?"
            )
        if output and key.text and key.text != fingerprint(as_text(judged.cells.get(output))):
            raise InputError(f"{sheet.where(row)}: what was graded is not the output in {base.where(judged)}")
        yield key

"""What people's and judges' columns hold: grades, scores, or both."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from critique.calibration.estimates import Codes, Floats, Mask
from critique.calibration.order import Basis


@dataclass(frozen=True)
class Scale:
    grades: tuple[str, ...] = ()
    """Best first. Scores that are not grades have none."""
    levels: tuple[float, ...] = ()
    """Of each grade. Higher is better."""
    ordered_by: Basis | None = None
    is_scores: bool = False
    is_shared: bool = True
    """People and judges use the same units."""
    pass_level: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def bad(self) -> list[str]:
        line = -np.inf if self.pass_level is None else self.pass_level
        return [grade for grade, level in zip(self.grades, self.levels, strict=True) if level < line]


@dataclass(frozen=True)
class Marks:
    """One column."""

    values: Floats
    """Each row's level or score, and NaN for none."""
    codes: Codes = field(default_factory=lambda: np.zeros(0, np.intp))
    """Each row's place among the scale's grades, if it has any."""

    @property
    def given(self) -> Mask:
        return ~np.isnan(self.values)

    def only(self, rows: Codes) -> Self:
        return type(self)(self.values[rows], self.codes[rows] if len(self.codes) else self.codes)

"""What a calibration found. A figure that does not apply is None; one that is undefined has no value."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from critique.analysis.rates import Rate
from critique.calibration.estimates import Estimate
from critique.calibration.scale import Scale

COMPOSITE = "composite"


class Correlations(NamedTuple):
    pearson: Estimate
    spearman: Estimate
    kendall: Estimate


class Within(NamedTuple):
    means: Correlations
    groups: int
    undefined: int
    """The groups that are not in the means."""


@dataclass(frozen=True)
class Lean:
    """How often the judge's grade is above people's, and below."""

    higher: Rate
    lower: Rate
    net: Estimate

    @property
    def direction(self) -> Literal["lenient", "harsh", "even"]:
        net = round(self.net.value or 0, 12)
        return "lenient" if net > 0 else "harsh" if net < 0 else "even"


@dataclass(frozen=True)
class Grading:
    agreement: Rate
    kappa: Estimate
    confusion: dict[str, dict[str, int]]
    """People's grade, then the judge's."""
    weighted_confusion: dict[str, dict[str, float]]
    """As shares of all rows."""
    recall: dict[str, Rate]
    linear_kappa: Estimate | None
    quadratic_kappa: Estimate | None
    lean: Lean | None


@dataclass(frozen=True)
class Means:
    human: Estimate
    judge: Estimate
    gap: Estimate
    """The judge's less people's."""


@dataclass(frozen=True)
class Scoring:
    overall: Correlations
    within: Within | None
    means: Means | None


@dataclass(frozen=True)
class Rest:
    """The rows that the judge answered and people did not."""

    rows: int
    judge: float
    """The share that the judge passed."""
    corrected: Estimate
    """The share that people would pass."""
    with_graded: Estimate
    """The same, of these and the graded rows together."""
    unchecked: int
    """Rows on a side of the pass mark on which people graded none."""


@dataclass(frozen=True)
class Passing:
    human: Rate
    judge: Rate
    caught: Rate
    """Of the answers that people failed, those that the judge failed."""
    cleared: Rate
    """Of those that people passed, those that it passed."""
    rest: Rest | None


@dataclass(frozen=True)
class Figures:
    """One judge against people, on one set of rows."""

    n: int
    grading: Grading | None
    scoring: Scoring | None
    passing: Passing | None


class Gap(NamedTuple):
    """A judge's figures less the first judge's."""

    agreement: Estimate | None
    spearman: Estimate | None


class Dispute(NamedTuple):
    place: str
    id: str | None
    human: str | float
    judge: str | float


@dataclass(frozen=True)
class Finding:
    whole: Figures
    slices: dict[str, Figures]
    disputes: list[Dispute]
    unanswered: int
    """Graded rows on which this judge gave no answer."""
    gap: Gap | None


@dataclass(frozen=True)
class Dimension:
    name: str
    """Empty if it is the only one."""
    scale: Scale
    n: int
    ungraded: int
    unanswered: int
    """Graded rows on which any judge gave no answer. All judges are held to the same rows."""
    clusters: int
    is_weighted: bool
    findings: dict[str, Finding]
    """By judge."""
    doubts: list[str]
    """Why the graded rows may not stand for all."""

    @property
    def is_composite(self) -> bool:
        return self.name == COMPOSITE


@dataclass(frozen=True)
class Calibration:
    dimensions: list[Dimension]
    """Where there are several, the composite is the last."""
    fields: dict[str, str]
    """For each judge, its column."""
    by: str | None
    within: str | None
    is_sampled: bool
    """Each graded row's chance of being drawn is known."""
    warnings: list[str]
    followed: Sequence[Path] = ()
    """The files that were read because a sheet named them."""

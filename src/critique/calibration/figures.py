"""One judge against people, on one set of rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from critique.calibration.correlation import correlations, spearman_gap, within
from critique.calibration.estimates import Codes, Design, Floats, Mask, mean, share
from critique.calibration.kappa import distances, kappa
from critique.calibration.rest import corrected_rest
from critique.calibration.results import Figures, Gap, Grading, Lean, Means, Passing, Scoring
from critique.calibration.scale import Marks, Scale


@dataclass(frozen=True)
class Rows:
    """Graded or not, with the answers of people and of one judge."""

    human: Marks
    judge: Marks
    graded: Mask
    """By people and by every judge."""
    rest: Mask
    """By every judge, and not by people."""
    design: Design
    for_the_rest: Design
    groups: Codes | None

    def only(self, rows: Codes) -> Self:
        return type(self)(
            self.human.only(rows),
            self.judge.only(rows),
            self.graded[rows],
            self.rest[rows],
            self.design.only(rows),
            self.for_the_rest.only(rows),
            None if self.groups is None else self.groups[rows],
        )


def figures(rows: Rows, scale: Scale) -> Figures:
    graded, line = rows.only(np.flatnonzero(rows.graded)), scale.pass_level
    return Figures(
        n=len(graded.graded),
        grading=_grading(graded, scale) if scale.grades else None,
        scoring=_scoring(graded, scale) if scale.is_scores else None,
        passing=None if line is None else _passing(graded, rows.judge.values[rows.rest], line),
    )


def gap(rows: Rows, first: Marks, scale: Scale) -> Gap:
    """On the same rows, so that what the two judges have in common cancels."""
    kept = np.flatnonzero(rows.graded)
    human, judge, other, design = (
        rows.human.only(kept),
        rows.judge.only(kept),
        first.only(kept),
        rows.design.only(kept),
    )
    better = (judge.codes == human.codes).astype(float) - (other.codes == human.codes)
    return Gap(
        agreement=mean(better, design, -1, 1) if scale.grades else None,
        spearman=spearman_gap(human.values, judge.values, other.values, design) if scale.is_scores else None,
    )


def _grading(rows: Rows, scale: Scale) -> Grading:
    human, judge, design, size = rows.human.codes, rows.judge.codes, rows.design, len(scale.grades)
    agrees, levels = human == judge, np.array(scale.levels, float)
    has_steps = len(set(scale.levels)) > 2

    def matrix(weights: Floats | None) -> dict[str, dict[str, float]]:
        cells = np.bincount(human * size + judge, weights, size * size).reshape(size, size).tolist()
        return {
            g: dict(zip(scale.grades, row, strict=True)) for g, row in zip(scale.grades, cells, strict=True)
        }

    return Grading(
        agreement=share(agrees, design),
        kappa=kappa(human, judge, 1 - np.eye(size), design),
        confusion={grade: {g: int(n) for g, n in row.items()} for grade, row in matrix(None).items()},
        weighted_confusion=matrix(design.weights / (design.weights.sum() or 1)),
        recall={grade: share(agrees, design, human == n) for n, grade in enumerate(scale.grades)},
        linear_kappa=kappa(human, judge, distances(levels, 1), design) if has_steps else None,
        quadratic_kappa=kappa(human, judge, distances(levels, 2), design) if has_steps else None,
        lean=_lean(np.sign(rows.judge.values - rows.human.values), design) if scale.ordered_by else None,
    )


def _lean(signs: Floats, design: Design) -> Lean:
    return Lean(share(signs > 0, design), share(signs < 0, design), mean(signs, design, -1, 1))


def _scoring(rows: Rows, scale: Scale) -> Scoring:
    x, y, design = rows.human.values, rows.judge.values, rows.design
    means = None
    if scale.is_shared and scale.ordered_by == "numbers" and len(x):
        every = np.concatenate((x, y, scale.levels))
        low, high = float(every.min()), float(every.max())
        reach = high - low
        means = Means(
            mean(x, design, low, high), mean(y, design, low, high), mean(y - x, design, -reach, reach)
        )
    return Scoring(
        correlations(x, y, design), None if rows.groups is None else within(x, y, rows.groups, design), means
    )


def _passing(rows: Rows, rest: Floats, line: float) -> Passing:
    human, judge, design = rows.human.values >= line, rows.judge.values >= line, rows.design
    return Passing(
        human=share(human, design),
        judge=share(judge, design),
        caught=share(~judge, design, ~human),
        cleared=share(judge, design, human),
        rest=corrected_rest(human, judge, rows.for_the_rest, rest >= line) if len(rest) else None,
    )

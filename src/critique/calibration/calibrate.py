"""Hold each judge against people: on each dimension and their composite, whole and slice by slice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from critique.calibration.columns import Column, Judge
from critique.calibration.estimates import Design, Floats, Mask
from critique.calibration.figures import Rows, figures, gap
from critique.calibration.keys import Strata
from critique.calibration.order import Order, read_order
from critique.calibration.request import Request
from critique.calibration.results import COMPOSITE, Calibration, Dimension, Dispute, Finding
from critique.calibration.scale import Marks, Scale, pass_mark, read_marks
from critique.calibration.sources import Source, read_sources
from critique.calibration.study import Study, study
from critique.collector import collector_paused
from critique.errors import InputError
from critique.records import Verdict
from critique.tables import Table, fold, read_table


def calibrate_files(files: Sequence[Path], grades: Path | None, request: Request) -> Calibration:
    with collector_paused():
        sources = read_sources(files, request.columns)
        return calibrate(sources, read_table(grades, expected=request.columns) if grades else None, request)


def calibrate(sources: Sequence[Source], grades: Table | None, request: Request) -> Calibration:
    order = None if request.order is None else read_order(request.order)
    found = study(sources, grades, request, order)
    if COMPOSITE in found.human:
        raise InputError(f"no dimension may be called '{COMPOSITE}', which is the name of their mean")
    passing = [part for text in request.passing for part in text.split(",")]
    read = {}
    for name, human in found.human.items():
        columns = [human, *(judge.columns[name] for judge in found.judges)]
        for column in columns:
            if not any(column.texts):
                raise InputError(f"'{column.name}' in {column.table.source} is empty in every row")
        read[name] = read_marks(columns, order, passing or _implied_pass(found.judges[0], order))
        if isinstance(found.sampling, Strata) and not order and (bounds := found.judges[0].bounds):
            _require_within(human, read[name][1][0], *bounds)
    if len(read) > 1 and all(scale.ordered_by for scale, _ in read.values()):
        read[COMPOSITE] = _composite(list(read.values()), passing)
    dimensions = [_dimension(found, name, *each, request.worst) for name, each in read.items()]
    if not any(dimension.n for dimension in dimensions):
        raise InputError("no row has both people's grade and an answer from every judge")
    return Calibration(
        dimensions=dimensions,
        fields={judge.name: judge.field for judge in found.judges},
        by=request.by,
        within=request.within,
        is_sampled=found.sampling is not None,
        warnings=list(dict.fromkeys(w for _, marks in read.values() for w in _warnings(found, marks))),
    )


def _implied_pass(judge: Judge, order: Order | None) -> list[str]:
    """The output of the `grade` style shows by its verdicts which grades pass."""
    if not (judge.table.find("verdict") and fold(judge.field) == "grade"):
        return []
    given = set(zip(judge.table.texts("grade"), judge.table.texts("verdict"), strict=True))
    passed, failed = (
        {grade for grade, its in given if grade and its == verdict} for verdict in get_args(Verdict)
    )
    if not (passed and failed and passed.isdisjoint(failed)):
        return []
    if (
        not order
        and all(map(str.isdecimal, passed | failed))
        and min(map(int, passed)) < max(map(int, failed))
    ):
        raise InputError(
            f"in {judge.table.source} a higher grade is not a better one: give an --order such as '1>2>3'"
        )
    return sorted(passed)


def _require_within(column: Column, marks: Marks, low: int, high: int) -> None:
    """The sheet asked for the judge's own scale."""
    if column.is_numeric and (outside := (marks.values < low) | (marks.values > high)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{column.where(row)}: unknown grade '{column.texts[row]}' in '{column.name}'; "
            f"the scale runs from {low} to {high}"
        )


def _composite(
    read: Sequence[tuple[Scale, list[Marks]]], passing: Sequence[str]
) -> tuple[Scale, list[Marks]]:
    """The mean, of the rows that have every dimension."""
    numeric = all(scale.ordered_by == "numbers" and scale.is_shared for scale, _ in read)
    scale = Scale(ordered_by="numbers", is_scores=True, is_shared=numeric)
    columns = zip(*(marks for _, marks in read), strict=True)
    # Rounded, so that the order of a sum cannot break a tie.
    means = [Marks(np.mean([marks.values for marks in each], axis=0).round(10)) for each in columns]
    return replace(scale, pass_level=pass_mark(passing) if numeric else None), means


def _dimension(found: Study, name: str, scale: Scale, marks: Sequence[Marks], worst: int) -> Dimension:
    human, *judges = marks
    answered = np.all([judge.given for judge in judges], axis=0)
    graded, rest = human.given & answered, ~human.given & answered
    weights = _weights(found, graded)
    # A graded row is one of those that it stands for.
    stands_for = np.maximum(weights * answered.sum() / (weights[graded].sum() or 1) - 1, 0).round(9)
    findings = {}
    for judge, own in zip(found.judges, judges, strict=True):
        rows = Rows(human, own, graded, rest, Design(weights, found.clusters), stands_for, found.groups)
        findings[judge.name] = Finding(
            whole=figures(rows, scale),
            slices={value: figures(rows.only(each), scale) for value, each in found.slices.items()},
            disputes=_disputes(found, rows, scale, worst),
            unanswered=int((human.given & ~own.given).sum()),
            gap=None if own is judges[0] else gap(rows, judges[0], scale),
        )
    return Dimension(
        name=name,
        scale=scale,
        n=int(graded.sum()),
        ungraded=int((~human.given).sum()),
        unanswered=int((human.given & ~answered).sum()),
        clusters=len(np.unique(found.clusters[graded])),
        is_weighted=len(np.unique(weights[graded])) > 1,
        findings=findings,
    )


def _weights(found: Study, graded: Mask) -> Floats:
    if isinstance(found.sampling, Strata):
        return found.sampling.weights(graded)
    return np.ones(len(graded)) if found.sampling is None else found.sampling


def _disputes(found: Study, rows: Rows, scale: Scale, most: int) -> list[Dispute]:
    """The widest first, and of those the ones that the judge put too high."""
    kept = np.flatnonzero(rows.graded)
    human, judge = rows.human.only(kept), rows.judge.only(kept)
    gaps = judge.values - human.values
    if not scale.is_shared and len(kept):
        gaps = (_standard(judge.values) - _standard(human.values)).round(9)
    differs = human.codes != judge.codes if scale.grades else gaps != 0
    order = np.lexsort((gaps < 0, -np.abs(gaps)))
    table = next(iter(found.human.values())).table

    def shown(marks: Marks, n: int) -> str | float:
        return scale.grades[marks.codes[n]] if scale.grades else float(marks.values[n])

    return [
        Dispute(
            table.place(table.rows[kept[n]]),
            found.ids[kept[n]] if found.ids else None,
            shown(human, n),
            shown(judge, n),
        )
        for n in order[differs[order]][:most]
    ]


def _standard(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1)


def _warnings(found: Study, marks: Sequence[Marks]) -> Iterator[str]:
    if not isinstance(strata := found.sampling, Strata):
        return
    answered = np.all([each.given for each in marks[1:]], axis=0)
    if (graded := marks[0].given & answered).any() and (unseen := strata.unseen(graded)):
        kind = "neither flagged nor disputed" if strata.favoured[graded].any() else "flagged or disputed"
        yield (
            f"No graded row stands for the {unseen:,} of {strata.frame:,} rows that were {kind}, "
            "so the figures leave them out. Grade more of the sheet."
        )
    if answered.sum() > strata.frame:
        yield (
            f"The sheet was drawn from {strata.frame:,} rows, and {answered.sum():,} now have an answer. "
            "The figures hold only if the others are like them."
        )

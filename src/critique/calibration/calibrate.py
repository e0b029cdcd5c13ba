"""Hold each judge against people: on each dimension and their composite, whole and slice by slice."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from critique.calibration.disputes import disputes
from critique.calibration.estimates import Design, Floats, Mask
from critique.calibration.figures import Rows, figures, gap
from critique.calibration.inputs import read_inputs
from critique.calibration.marking import marked
from critique.calibration.order import read_order
from critique.calibration.request import Request
from critique.calibration.results import Calibration, Dimension, Finding
from critique.calibration.sampling import Even, Strata
from critique.calibration.scale import Marks, Scale
from critique.calibration.sources import Source
from critique.calibration.study import Study, study
from critique.collector import collector_paused
from critique.errors import InputError
from critique.tables import Table


def calibrate_files(files: Sequence[Path], grades: Path | None, request: Request) -> Calibration:
    with collector_paused():
        read = read_inputs(files, grades, request)
        return replace(calibrate(read.sources, read.grades, read.request), followed=read.followed)


def calibrate(sources: Sequence[Source], grades: Table | None, request: Request) -> Calibration:
    order = None if request.order is None else read_order(request.order)
    found = study(sources, grades, request, order)
    read = marked(found, order, request.passing)
    dimensions = [_dimension(found, name, *each, request.worst) for name, each in read.items()]
    if not any(dimension.n for dimension in dimensions):
        raise InputError("no row has both people's grade and an answer from every judge")
    warnings = [f"People graded no row on '{name}'." for name in found.human if name not in read]
    warnings += [doubt for dimension in dimensions for doubt in dimension.doubts]
    return Calibration(
        dimensions=dimensions,
        fields={judge.name: judge.field for judge in found.judges},
        by=request.by,
        within=request.within,
        is_sampled=not isinstance(found.sampling, Even),
        warnings=list(dict.fromkeys(warnings)),
    )


def _dimension(found: Study, name: str, scale: Scale, marks: Sequence[Marks], worst: int) -> Dimension:
    human, *judges = marks
    answered = np.all([judge.given for judge in judges], axis=0)
    graded, sampling = human.given & answered, found.sampling
    rest = ~human.given & answered & sampling.covers(graded)
    # A graded row with no answer stands for others with none, so its weight is not passed on to the rest.
    weights = sampling.weights(human.given)
    design, for_the_rest = Design(weights, found.clusters), _for_the_rest(found, weights, graded, answered)
    findings = {}
    for judge, own in zip(found.judges, judges, strict=True):
        rows = Rows(human, own, graded, rest, design, for_the_rest, found.groups)
        findings[judge.name] = Finding(
            whole=figures(rows, scale),
            slices={value: figures(rows.only(each), scale) for value, each in found.slices.items()},
            disputes=disputes(found, rows, scale, worst),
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
        doubts=list(sampling.doubts(graded, answered)),
    )


def _for_the_rest(found: Study, weights: Floats, graded: Mask, answered: Mask) -> Design:
    """How many ungraded rows a graded one stands for: all that it stands for, but itself."""
    others = np.maximum(weights * answered.sum() / (weights[graded].sum() or 1) - 1, 0).round(9)
    # The question is about these very rows, and a sheet drew from them one by one, whatever their clusters.
    return Design(others, np.arange(len(others)) if isinstance(found.sampling, Strata) else found.clusters)

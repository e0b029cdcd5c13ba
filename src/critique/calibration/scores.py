"""Read columns of numbers, which may be grades as well as scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from critique.calibration.columns import Column
from critique.calibration.estimates import Floats
from critique.calibration.joining import quoted
from critique.calibration.scale import Marks, Scale
from critique.errors import InputError
from critique.tables.numbers import number

MOST_STEPS = 11
"""Numbers are grades too if they are whole or halves, and there are no more than on a scale of 0 to 10."""
_TOP = 10
"""Of the longest scale of grades."""
_LARGEST = 1e100
_ENOUGH = 30
"""Rows, among which a grade that comes only once is odd."""


def read_scores(columns: Sequence[Column], passing: Sequence[str]) -> tuple[Scale, list[Marks]]:
    values = [numbers(column) for column in columns]
    seen = [np.unique(each[~np.isnan(each)]) for each in values]
    _refuse_total(columns, values)
    steps = np.unique(np.concatenate(seen))
    line = pass_mark(passing, steps)
    are_round = not (steps % 0.5).any()
    if are_round:
        _refuse_slips(columns, values, steps)
    are_grades = are_round and len(steps) <= MOST_STEPS
    notes = list(_loners(columns, values, steps, are_grades))
    ranges = ", and ".join(
        f"'{c.name}' runs from {s[0]:g} to {s[-1]:g}" for c, s in zip(columns, seen, strict=True)
    )
    if _scales_differ(seen):
        if line is None:
            note = f"{ranges}, so they are compared only as scores. If it is one scale, give --pass."
            scale = Scale(ordered_by="numbers", is_scores=True, is_shared=False, notes=(*notes, note))
            return scale, list(map(Marks, values))
        if min(each[-1] for each in seen) <= _TOP < steps[-1]:
            raise InputError(f"{ranges}, so one --pass cannot serve both: put them on one scale")
        notes.append(f"{ranges}. Since --pass is given, they are taken for one scale.")
    elif are_grades and not notes and len({(s[0] < 0, s[-1]) for s in seen if len(s) > 1}) > 1:
        notes.append(f"{ranges}. Unless that is one scale, only the correlations hold.")
    scale = Scale(ordered_by="numbers", is_scores=True, pass_level=line, notes=tuple(notes))
    if not are_grades:
        return scale, list(map(Marks, values))
    levels = tuple(steps[::-1].tolist())
    scale = replace(
        scale,
        grades=tuple(f"{level:z.12g}" for level in levels),
        levels=levels,
        pass_level=1 if line is None and levels == (1, 0) else line,
    )
    return scale, [Marks(each, len(steps) - 1 - np.searchsorted(steps, each)) for each in values]


def pass_mark(passing: Sequence[str], scores: Floats) -> float | None:
    """`4,5` lists the grades that pass, if no other is as high. Otherwise it could be four and a half."""
    if not passing:
        return None
    steps = np.unique(scores[~np.isnan(scores)])
    text, top = ",".join(passing), steps[-1]
    try:
        given = {number(part.strip(), ".") for part in text.split(",")}
        line = min(mark for mark in given if mark is not None)
    except ValueError:
        line = None
    if line is None or (len(given) > 1 and not (steps[0] < line and given >= set(steps[steps >= line]))):
        raise InputError(f"--pass takes the lowest score that passes, such as 3.5; not {quoted(text)}")
    if ("%" in text and top > 1) or line > _TOP * top > 0:
        raise InputError(f"--pass {text} is not in the units of the scores, which run up to {top:g}")
    if line == 0 and steps.tolist() == [0, 1]:
        raise InputError("--pass 0 would pass every row; if 0 is the better grade, give --order '0 > 1'")
    return line


def numbers(column: Column) -> Floats:
    rows = column.table.rows
    if "?" in column.texts:
        rows = [
            row._replace(cells={}) if text == "?" else row
            for row, text in zip(rows, column.texts, strict=True)
        ]
    values = np.array(replace(column.table, rows=rows).numbers(column.name), float)
    if (huge := np.abs(values) > _LARGEST).any():
        raise InputError(f"{column.where(int(huge.argmax()))}: the score in '{column.name}' is too large")
    return values


def _scales_differ(seen: Sequence[Floats]) -> bool:
    """As 0-1 does from 1-5, 1-5 from 1-10, and penalties from points."""
    varied = [each for each in seen if len(each) > 1]
    tops = {float(np.abs(each).max()) for each in varied}
    opposed = any(each[-1] <= 0 for each in varied) and any(each[0] >= 0 for each in varied)
    return opposed or tops == {5, 10} or (bool(tops) and max(tops) >= 3 * min(tops))


def _refuse_total(columns: Sequence[Column], values: Sequence[Floats]) -> None:
    """Below a spreadsheet's grades may stand their sum or average, under any label or none."""
    if len(rows := np.flatnonzero(~np.isnan(values).any(axis=0))) < 4:
        return
    last, above = np.array(values)[:, rows[-1]], np.array(values)[:, : rows[-1]]
    where = columns[0].where(rows[-1])
    if not np.nansum(above % 0.5) and (last % 0.5).any() and (abs(np.nanmean(above, 1) - last) < 0.051).all():
        raise InputError(f"{where}: this is the average of the rows above; remove it")
    if (
        np.allclose(np.nansum(above, 1), last, rtol=0.01, atol=0)
        and (last > 3 * np.nanmax(abs(above), 1)).all()
    ):
        raise InputError(f"{where}: this is the sum of the rows above; remove it")


def _refuse_slips(columns: Sequence[Column], values: Sequence[Floats], steps: Floats) -> None:
    """A 44 among grades up to 5 is a slip of the finger, and would pass for a score."""
    if len(usual := steps[np.abs(steps) <= _TOP]) < 2:
        return
    far = [np.abs(each) > max(_TOP, 2 * np.abs(usual).max()) for each in values]
    for column, each, rows in zip(columns, values, far, strict=True):
        if rows.any() and np.sum(far) <= min(3, (~np.isnan(each)).sum() / 5):
            row = int(rows.argmax())
            raise InputError(
                f"{column.where(row)}: unknown grade {quoted(column.texts[row])} in '{column.name}', where "
                f"the others run from {usual[0]:g} to {usual[-1]:g}; if it is no mistake, list all in --order"
            )


def _loners(
    columns: Sequence[Column], values: Sequence[Floats], steps: Floats, are_grades: bool
) -> Iterator[str]:
    """A 6 among grades up to 5 may be a slip too, and a -1 may stand for no answer."""
    for end in (steps[0], steps[-1]):
        sides, rows = np.nonzero(np.equal(values, end))
        if are_grades and len(rows) == 1 and (~np.isnan(values[sides[0]])).sum() >= _ENOUGH:
            column = columns[sides[0]]
            yield f"{column.where(rows[0])}: the {end:g} in '{column.name}' is the only one. Is it a mistake?"
        elif end <= -1 and (steps[1:] >= 0).all() and set(abs(steps)) - {0, -end}:
            column = columns[sides[0]]
            yield f"{column.where(rows[0])}: {end:g} counts as a grade. For no answer, leave a blank."

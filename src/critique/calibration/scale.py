"""Read people's and judges' columns onto one scale: as grades, as scores, or as both."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from critique.calibration.columns import Column
from critique.calibration.estimates import Codes, Floats, Mask
from critique.calibration.joining import quoted
from critique.calibration.order import Basis, Order, key, ranked
from critique.calibration.vocabulary import vocabulary
from critique.calibration.words import BLANKS, SYNONYMS
from critique.errors import InputError
from critique.tables.numbers import readings

MOST_STEPS = 11
"""Numbers are grades too if they are whole or halves, and there are no more than on a scale of 0 to 10."""
_LARGEST = 1e100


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


def read_marks(
    columns: Sequence[Column], order: Order | None, passing: Sequence[str]
) -> tuple[Scale, list[Marks]]:
    """People's column comes first."""
    scores = [column for column in columns if column.is_numeric]
    if order and all(map(readings, order.names)):
        scores = []
    elif len(scores) == len(columns) and not order:
        return _numbers(columns, passing)
    scores = [column for column in scores if not set(map(key, set(column.texts))) <= {"0", "1", *BLANKS}]
    worded = [column for column in columns if not any(column is other for other in scores)]
    if not worded:
        raise InputError(f"--order lists words, but '{columns[0].name}' holds numbers")
    scale, marks = _words(columns[0] if worded[0] is columns[0] else None, worded, order, passing)
    if not scores:
        return scale, marks
    if scale.ordered_by is None:
        raise InputError(
            f"'{scores[0].name}' holds numbers and '{worded[0].name}' holds words: give the words' --order"
        )
    note = (
        f"'{scores[0].name}' holds numbers and '{worded[0].name}' holds words ({' > '.join(scale.grades)}), "
        "so they are compared only as scores."
    )
    levels = iter(marks)
    every = [Marks(_values(c) if any(c is s for s in scores) else next(levels).values) for c in columns]
    return Scale(ordered_by=scale.ordered_by, is_scores=True, is_shared=False, notes=(note,)), every


def pass_mark(passing: Sequence[str]) -> float | None:
    for text in passing:
        if not readings(text):
            raise InputError(f"--pass takes the lowest score that passes, not {quoted(text)}")
    return min((float(next(iter(readings(text).values()))) for text in passing), default=None)


def _values(column: Column) -> Floats:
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


def _numbers(columns: Sequence[Column], passing: Sequence[str]) -> tuple[Scale, list[Marks]]:
    values = [_values(column) for column in columns]
    seen = [np.unique(each[~np.isnan(each)]) for each in values]
    _refuse_slips(columns, values, seen)
    steps, line = np.unique(np.concatenate(seen)), pass_mark(passing)
    scale = Scale(ordered_by="numbers", is_scores=True, pass_level=line)
    tops = [np.abs(each).max() for each in seen if len(each) > 1]
    if tops and max(tops) >= 3 * min(tops) and line is None:
        ranges = [f"'{c.name}' from {s[0]:g} to {s[-1]:g}" for c, s in zip(columns, seen, strict=True)]
        note = f"The scales differ ({', '.join(ranges)}), so they are compared only as scores."
        return replace(scale, is_shared=False, notes=(note,)), list(map(Marks, values))
    if len(steps) > MOST_STEPS or (steps % 0.5).any():
        return scale, list(map(Marks, values))
    if line is None and steps.tolist() == [0, 1]:
        line = 1
    levels = tuple(steps[::-1].tolist())
    scale = replace(scale, grades=tuple(f"{level:z.12g}" for level in levels), levels=levels, pass_level=line)
    return scale, [Marks(each, len(steps) - 1 - np.searchsorted(steps, each)) for each in values]


def _refuse_slips(columns: Sequence[Column], values: Sequence[Floats], seen: Sequence[Floats]) -> None:
    """A 44 among grades up to 5 is a slip of the finger, and would pass for a score."""
    steps = np.unique(np.concatenate(seen))
    usual = steps[np.abs(steps) <= 10]
    if len(usual) < 2 or (steps % 0.5).any():
        return
    far = [np.abs(each) > max(10, 2 * np.abs(usual).max()) for each in values]
    for column, each, own, rows in zip(columns, values, seen, far, strict=True):
        if rows.any() and sum(f.sum() for f in far) <= min(3, (~np.isnan(each)).sum() / 5) and len(own) > 1:
            row = int(rows.argmax())
            raise InputError(
                f"{column.where(row)}: unknown grade {quoted(column.texts[row])} in '{column.name}', where "
                f"the others run from {usual[0]:g} to {usual[-1]:g}; if it is no mistake, list all in --order"
            )


def _words(
    human: Column | None, columns: Sequence[Column], order: Order | None, passing: Sequence[str]
) -> tuple[Scale, list[Marks]]:
    found = vocabulary(human, columns[1:] if human else columns, order)
    by, ranks, line = ranked(found.names, order, passing)
    best_first = sorted(ranks, key=lambda grade: (-ranks[grade], grade not in SYNONYMS, grade))
    scale = Scale(
        grades=tuple(found.names[grade] for grade in best_first),
        levels=tuple(ranks[grade] for grade in best_first),
        ordered_by=by,
        is_scores=by == "--order",
        pass_level=line,
        notes=tuple(found.notes),
    )
    codes = {text: best_first.index(grade) for text, grade in found.keys.items()}
    levels = np.array([*scale.levels, np.nan])
    coded = [np.array([codes.get(text, -1) for text in column.texts], np.intp) for column in columns]
    return scale, [Marks(levels[each], each) for each in coded]

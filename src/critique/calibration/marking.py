"""Read people's and the judges' columns onto one scale, for each dimension and for their composite."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from critique.calibration.columns import Column
from critique.calibration.judges import Judge
from critique.calibration.order import Order, inversions, key, ranked, with_peers
from critique.calibration.results import COMPOSITE
from critique.calibration.sampling import Strata
from critique.calibration.scale import Marks, Scale
from critique.calibration.scores import numbers, read_scores
from critique.calibration.study import Study
from critique.calibration.vocabulary import shared_words, vocabulary
from critique.calibration.words import BLANKS, SYNONYMS
from critique.errors import InputError
from critique.records import Verdict
from critique.tables import fold
from critique.tables.numbers import readings

Marked = tuple[Scale, list[Marks]]
"""People's marks come first."""


def marked(found: Study, order: Order | None, passing: Sequence[str]) -> dict[str, Marked]:
    """A dimension that people have not begun is left out, and then there is no composite."""
    if COMPOSITE in found.human:
        raise InputError(f"no dimension may be called '{COMPOSITE}', which is the name of their mean")
    begun = {name: column for name, column in found.human.items() if not column.is_empty}
    first, read = found.judges[0], {}
    for name, human in (begun or found.human).items():
        columns = [human, *(judge.columns[name] for judge in found.judges)]
        for column in columns:
            if column.is_empty:
                raise InputError(f"'{column.name}' in {column.table.source} is empty in every row")
        read[name] = _read(columns, order, passing or _implied_pass(first, order))
        if isinstance(found.sampling, Strata) and not order and (bounds := first.bounds):
            _require_within(human, read[name][1][0], *bounds)
    if len(read) == len(found.human) > 1 and all(scale.ordered_by for scale, _ in read.values()):
        read[COMPOSITE] = _composite(list(read.values()), bool(passing))
    return read


def _read(columns: Sequence[Column], order: Order | None, passing: Sequence[str]) -> Marked:
    scores = [column for column in columns if column.is_numeric]
    if order and all(map(readings, order.names)):
        scores = []
    elif len(scores) == len(columns) and not order:
        return read_scores(columns, passing)
    # Beside words, 1 and 0 stand for pass and fail.
    scores = [column for column in scores if not set(map(key, set(column.texts))) <= {"0", "1", *BLANKS}]
    worded = [column for column in columns if column not in scores]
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
    every = [Marks(numbers(c) if c in scores else next(levels).values) for c in columns]
    return Scale(ordered_by=scale.ordered_by, is_scores=True, is_shared=False, notes=(note,)), every


def _words(
    human: Column | None, columns: Sequence[Column], order: Order | None, passing: Sequence[str]
) -> Marked:
    order = order and with_peers(order, shared_words(columns))
    passing = [part for text in passing for part in text.split(",")]
    found = vocabulary(human, columns[1:] if human else columns, order)
    by, ranks, line = ranked(found.names, order, passing)
    best_first = sorted(ranks, key=lambda grade: (-ranks[grade], grade not in SYNONYMS, grade))
    scale = Scale(
        grades=tuple(found.names[grade] for grade in best_first),
        levels=tuple(ranks[grade] for grade in best_first),
        ordered_by=by,
        is_scores=by == "--order",
        pass_level=line,
        notes=(*found.notes, *(inversions(order) if order else ())),
    )
    codes = {text: best_first.index(grade) for text, grade in found.keys.items()}
    levels = np.array([*scale.levels, np.nan])
    coded = [np.array([codes.get(text, -1) for text in column.texts], np.intp) for column in columns]
    return scale, [Marks(levels[each], each) for each in coded]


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


def _composite(read: Sequence[Marked], has_line: bool) -> Marked:
    """The mean, of the rows that have every dimension."""
    numeric = all(scale.ordered_by == "numbers" and scale.is_shared for scale, _ in read)
    scale = Scale(ordered_by="numbers", is_scores=True, is_shared=numeric)
    columns = zip(*(marks for _, marks in read), strict=True)
    # Rounded, so that the order of a sum cannot break a tie.
    means = [Marks(np.mean([marks.values for marks in each], axis=0).round(10)) for each in columns]
    return replace(scale, pass_level=read[0][0].pass_level if numeric and has_line else None), means

"""Read people's and the judges' columns onto one scale, for each dimension and for their composite."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from critique.calibration.columns import Column
from critique.calibration.estimates import Floats
from critique.calibration.judges import Judge
from critique.calibration.order import Order, key, order_notes, ranked, with_peers
from critique.calibration.results import COMPOSITE
from critique.calibration.sampling import Strata
from critique.calibration.scale import Marks, Scale
from critique.calibration.scores import numbers, pass_mark, read_scores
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
        if isinstance(found.sampling, Strata) and human.is_numeric and not order and (bounds := first.bounds):
            _require_within(human, *bounds)
    if len(read) == len(found.human) > 1 and all(scale.ordered_by for scale, _ in read.values()):
        read[COMPOSITE] = _composite(list(read.values()), bool(passing))
    return read


def _read(columns: Sequence[Column], order: Order | None, passing: Sequence[str]) -> Marked:
    # Beside words, 1 and 0 stand for pass and fail, and a number in --order for the word that it ties with.
    as_words = {"0", "1", *BLANKS, *(order.names if order else ())}
    scores = [c for c in columns if c.is_numeric and any(key(text) not in as_words for text in set(c.texts))]
    if order and all(map(readings, order.names)):
        scores = []
    worded = [column for column in columns if column not in scores]
    line = None
    if scores and worded and passing and readings(passing[0].partition(",")[0].removesuffix("%")):
        line = pass_mark(passing, np.concatenate(list(map(numbers, scores))))
    # Nor are 1 and 0 on the scale of scores whose pass mark is far above them.
    is_binary = (
        line is not None and line > 2 and any({"0", "1"} <= set(map(key, set(c.texts))) for c in worded)
    )
    if all(column.is_numeric for column in columns) and not (order or is_binary):
        return read_scores(columns, passing)
    if not worded:
        raise InputError(f"--order lists words, but '{columns[0].name}' holds numbers")
    human = columns[0] if worded[0] is columns[0] else None
    scale, marks = _words(human, worded, order, passing if line is None else ())
    if not scores:
        return scale, marks
    levels = {column: each.values for column, each in zip(worded, marks, strict=True)}
    return _beside_scores(scale, levels, columns, line)


def _beside_scores(
    scale: Scale, levels: Mapping[Column, Floats], columns: Sequence[Column], line: float | None
) -> Marked:
    """Words and numbers have only their order in common; or, given a pass mark, which rows pass."""
    words, scores = next(iter(levels)).name, next(c.name for c in columns if c not in levels)
    mixed = f"'{scores}' holds numbers and '{words}' holds words"
    if scale.ordered_by is None:
        raise InputError(f"{mixed}: give the words' --order")
    values = [levels[column] if column in levels else numbers(column) for column in columns]
    if line is None:
        note = f"{mixed} ({' > '.join(scale.grades)}), so without a --pass they are compared only as scores."
        scale = Scale(ordered_by=scale.ordered_by, is_scores=True, is_shared=False, notes=(note,))
        return scale, list(map(Marks, values))
    if scale.pass_level is None:
        raise InputError(f"{mixed}: to say which words pass, give an --order of two levels, as 'A = B > C'")
    good = " or ".join(grade for grade in scale.grades if grade not in scale.bad) or "nothing"
    notes = (*scale.notes, f"A pass is {line:g} or more in '{scores}', and {good} in '{words}'.")
    lines = [scale.pass_level if column in levels else line for column in columns]
    return Scale(("pass", "fail"), (1, 0), "passing", pass_level=1, notes=notes), [
        Marks(np.where(np.isnan(each), np.nan, each >= own), (each < own).astype(np.intp))
        for each, own in zip(values, lines, strict=True)
    ]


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
        notes=(*found.notes, *(order_notes(order) if order else ())),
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


def _require_within(column: Column, low: int, high: int) -> None:
    """The sheet asked for the judge's own scale."""
    values = numbers(column)
    if (outside := (values < low) | (values > high)).any():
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

"""Which rows are most worth a person's time."""

from collections.abc import Sequence

import numpy as np

from critique.calibration.columns import Column, Dimensions
from critique.calibration.estimates import Mask
from critique.calibration.order import key
from critique.calibration.words import BLANKS, LEVELS, PASS
from critique.tables import Table

FLAGS = ("flags", "failed_checks")
_UNFLAGGED = {*BLANKS, "[]", "0", "false", "no", "none"}
_WIDE = 0.25
"""The share of their range by which two scores must differ to be in dispute."""


def flagged(tables: Sequence[Table]) -> Mask:
    """An automatic check failed, or the critique has a fault."""
    found = np.zeros(len(tables[0].rows), bool)
    for table in tables:
        for name in filter(table.find, FLAGS):
            found |= [text.lower() not in _UNFLAGGED for text in table.texts(name)]
    return found


def disputed(judges: Sequence[Dimensions], tables: Sequence[Table]) -> Mask:
    """The judges differ in a grade, in a score or in their verdicts, or a verdict goes against a `label`."""
    found = np.zeros(len(tables[0].rows), bool)
    if len(judges) > 1:
        for name in judges[0]:
            found |= _differ([judge[name] for judge in judges])
    sides = [table.texts(name) for table in tables for name in ("verdict", "label") if table.find(name)]
    if len(sides) > 1:
        passes = {
            text: LEVELS[key(text)] >= PASS for each in sides for text in set(each) if key(text) in LEVELS
        }
        found |= [
            len({passes[text] for text in row if text in passes}) > 1 for row in zip(*sides, strict=True)
        ]
    return found


def _differ(columns: Sequence[Column]) -> Mask:
    if all(column.is_numeric for column in columns):
        scores = np.array([column.table.numbers(column.name) for column in columns], float)
        gaps = np.fmax.reduce(scores) - np.fmin.reduce(scores)
        return np.asarray((gaps > 0) & (gaps >= _WIDE * (np.nanmax(scores) - np.nanmin(scores))))
    keys = {text: key(text) for column in columns for text in set(column.texts)}
    rows = zip(*(column.texts for column in columns), strict=True)
    return np.array([len({keys[text] for text in row} - BLANKS) > 1 for row in rows])

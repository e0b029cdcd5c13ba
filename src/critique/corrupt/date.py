"""Date bugs: the wrong direction, unit or length."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from sqlglot import exp

from critique.corrupt.units import other_units
from critique.sql.changes import Change, change
from critique.sql.clauses import MIRRORED
from critique.sql.dates import TRUNCATIONS, is_temporal
from critique.sql.source import Source
from critique.sql.spans import Span

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d\b")
_DIGITS = re.compile(r"\d+")


def flip_date_direction(source: Source, shift: exp.Expr) -> Iterator[Change]:
    """Count forwards instead of back: `DATEADD('week', -8, ...)` becomes `DATEADD('week', 8, ...)`."""
    amount = _amount(source, shift)
    if amount and isinstance(shift, exp.Add | exp.Sub):
        edit = source.replace(source.sign(shift), "-" if isinstance(shift, exp.Add) else "+")
    elif isinstance(amount, exp.Neg):
        edit = source.replace(amount, source.written(amount.this))
    elif amount and amount.is_int and amount.to_py():
        edit = source.replace(amount, f"-{source.written(amount)}")
    else:
        return
    yield change(f"{source.written(shift)} counts the other way", edit)


def flip_date_comparison(source: Source, comparison: exp.Binary) -> Iterator[Change]:
    """Take the wrong side of a date: `>=` becomes `<=`."""
    if is_temporal(source, comparison.left) or is_temporal(source, comparison.right):
        edit = source.replace(source.sign(comparison), MIRRORED[type(comparison)])
        yield change(f"compares dates with {edit.after} instead of {edit.before}", edit)


def wrong_date_unit(source: Source, call: exp.Expr) -> Iterator[Change]:
    """Count in a neighbouring unit, such as days for weeks."""
    # Truncating a column sets a grain, which is a grouping bug; truncating today sets a window's edge.
    if not (isinstance(call, TRUNCATIONS) and call.find(exp.Column)):
        for unit, other, edit in other_units(source, call):
            yield change(f"{source.written(call)} uses the {other} instead of the {unit}", edit)


def wrong_date_length(source: Source, shift: exp.Expr) -> Iterator[Change]:
    """Make a window one unit too short or too long, or twice as long."""
    amount = _amount(source, shift)
    if amount and (digits := _DIGITS.search(source.text, *source.span(amount))):
        length = int(digits[0])
        for other in dict.fromkeys((length - 1, length + 1, length * 2)):
            if other > 0:
                edit = source.replace(Span(*digits.span()), str(other))
                yield change(f"{source.written(shift)} counts {other} instead of {length}", edit)


def shift_date_literal(source: Source, literal: exp.Literal) -> Iterator[Change]:
    """Move a fixed date by a day."""
    if _ISO_DATE.match(literal.name) and (written := _ISO_DATE.search(source.text, *source.span(literal))):
        with suppress(ValueError, OverflowError):
            for step in (-1, 1):
                day = date.fromisoformat(written[0]) + timedelta(step)
                yield change(
                    f"uses {day} instead of {written[0]}", source.replace(Span(*written.span()), str(day))
                )


def shift_date_part(source: Source, test: exp.EQ) -> Iterator[Change]:
    """Take the next or the previous period: `QUARTER(x) = 1` becomes `QUARTER(x) = 2`."""
    for part, number in ((test.left, test.right), (test.right, test.left)):
        if isinstance(part, exp.Year | exp.Quarter | exp.Month | exp.Extract) and number.is_int:
            for other in filter(None, (number.to_py() - 1, number.to_py() + 1)):
                edit = source.replace(number, str(other))
                yield change(f"takes {source.written(part)} to be {other} instead of {edit.before}", edit)


def swap_datediff_arguments(source: Source, difference: exp.Func) -> Iterator[Change]:
    """Subtract the wrong way round, which flips the sign."""
    edit = source.swap(difference.this, difference.expression)
    yield change(f"swaps the start and the end in {source.written(difference)}", edit)


def _amount(source: Source, shift: exp.Expr) -> exp.Expr | None:
    """The fixed number or interval by which a date is moved."""
    amount = shift.args.get("expression")
    if amount is None or (isinstance(shift, exp.Add | exp.Sub) and not is_temporal(source, shift.this)):
        return None
    amount = amount.unnest()
    fixed = amount.is_int or (isinstance(amount, exp.Interval) and not amount.find(exp.Column))
    return amount if fixed else None

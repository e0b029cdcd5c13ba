"""Values worth putting in a column: everyday ones, and those at the edges of a query's constants."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

from critique.oracle.database import Value
from critique.sql.catalog import TEMPORAL, Column

_DAYS_AGO = (-1, 0, 1, 2, 3, 5, 9, 16, 25, 40, 75, 150, 400)
_AROUND_A_MOMENT = tuple(
    timedelta(days=days, seconds=seconds)
    for days, seconds in (
        (0, 0),
        (0, -1),
        (0, 36_000),
        (0, -36_000),
        (1, 0),
        (1, 36_000),
        (-1, 0),
        (4, 0),
        (-4, 0),
    )
)
_YEARS = range(1900, 2101)
_PARTIAL_DATE = re.compile(r"(\d{4})(?:-(\d\d))?")
# Only those that the column's type accepts are kept.
_OF_OTHER_TYPES = ("{}", "[]", "1", "2", "09:30:00", "17:00:00", *(str(UUID(int=n)) for n in (1, 2, 3)))


def everyday(column: Column, as_of: datetime) -> list[Value]:
    midnight = datetime.combine(as_of.date(), time())
    match column.family:
        case "boolean":
            return [False, True]
        case "integer":
            return [1, 2, 3, 4, 0, 10, 250]
        case "number":
            return fitted(column, [1, 2.5, 0, 0.25, 10, 99.99])
        case "text":
            first, *others = (serial(column, n, as_of) for n in (1, 2, 3))
            return fitted(column, [first, *others, "", f" {first.upper()} "])
        case "date" | "timestamp":
            moments = [midnight - timedelta(days, hours=-hour) for days in _DAYS_AGO for hour in (9, 17)]
            return fitted(column, moments)
        case _:
            return list(_OF_OTHER_TYPES)


def serial(column: Column, n: int, as_of: datetime) -> Value:
    """The n-th of as many distinct values as a key needs."""
    if column.family == "text":
        return f"{column.name.lower().rpartition('_')[2]} {n}"[-(column.size or 0) :]
    if column.family in TEMPORAL:
        return fitted(column, [as_of - timedelta(days=n)])[0]
    if column.family == "boolean":
        return n % 2 == 0
    return str(UUID(int=n)) if column.type.is_type("uuid") else n


def near(column: Column, constant: Value) -> list[Value]:
    """Values on both sides of a comparison between the column and the constant."""
    if column.family in TEMPORAL:
        with suppress(OverflowError):
            return fitted(
                column, [moment + step for moment in _moments(constant) for step in _AROUND_A_MOMENT]
            )
    elif column.family == "text" and isinstance(constant, str):
        return fitted(column, _texts(constant))
    elif column.family in ("integer", "number") and (number := as_number(constant)) is not None:
        return fitted(column, [number + step for step in (0, -1, 1, -0.5, 0.5)])
    elif column.family == "other" and isinstance(constant, str | time):
        return [str(constant)]
    return []


def fitted(column: Column, values: list[Value]) -> list[Value]:
    """The values as the column would store them, each once."""
    match column.family:
        case "integer":
            values = [int(value) for value in values]
        case "number":
            values = [round(float(value), 6 if column.size is None else column.size) for value in values]
        case "text":
            values = [
                value for value in values if len(value) <= (column.size or len(value)) and "\0" not in value
            ]
        case "date":
            values = [value.date() if isinstance(value, datetime) else value for value in values]
    return list(dict.fromkeys(values))


def as_number(constant: Value) -> float | None:
    if isinstance(constant, int | float | Decimal | str) and not isinstance(constant, bool):
        with suppress(ValueError):
            number = float(constant)
            return number if abs(number) < 2**53 else None
    return None


def _texts(constant: str) -> list[str]:
    # The constant may be a LIKE pattern.
    core = constant.replace("%", "")
    filled = constant.replace("%", " x ").strip()
    return [core, core.swapcase(), filled, filled.replace("_", "x"), f"{core} Co", f"The {core}", f" {core} "]


def _moments(constant: Value) -> list[datetime]:
    if isinstance(constant, datetime):
        return [constant.replace(tzinfo=None, microsecond=0)]
    if isinstance(constant, date):
        return [datetime.combine(constant, time())]
    with suppress(ValueError):
        if (partial := _PARTIAL_DATE.fullmatch(str(constant))) and int(partial[1]) in _YEARS:
            year = int(partial[1])
            if partial[2]:
                return [datetime(year, int(partial[2]), day) for day in (1, 28)]
            return [*(datetime(year, month, 1) for month in (1, 4, 7, 10)), datetime(year + 1, 1, 1)]
        if isinstance(constant, str):
            return _moments(datetime.fromisoformat(constant))
    return []

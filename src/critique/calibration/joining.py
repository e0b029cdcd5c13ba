"""Line up the rows of several tables by their ids."""

import math
from collections.abc import Sequence
from dataclasses import replace

from critique.errors import InputError, first_line
from critique.phrases import and_more
from critique.tables import Row, Table, as_id

ID = "id"
ABSENT = Row(0, 0, {})
"""In the place of a row that a table lacks."""


def row_ids(table: Table, names: Sequence[str]) -> list[str]:
    """From these columns. A sheet has them as one, under `id`."""
    columns = [table.find(name) for name in names]
    if None in columns:
        columns = [table.find(ID) or table.column(names[columns.index(None)])]
    parts = [[as_id(row.cells.get(column or ID)) for row in table.rows] for column in columns]
    return (
        parts[0]
        if len(parts) == 1
        else [" / ".join(each) if any(each) else "" for each in zip(*parts, strict=True)]
    )


def places(table: Table, ids: Sequence[str], hint: str = "") -> dict[str, int]:
    """Where each id stands. One that is there twice is refused."""
    found: dict[str, int] = {}
    for n, id_ in enumerate(ids):
        if id_ and (first := found.setdefault(id_, n)) != n:
            raise InputError(
                f"{table.where(table.rows[n])}: duplicate id {quoted(id_)}, "
                f"also in {table.place(table.rows[first])}{hint}"
            )
    return found


def unique_ids(table: Table, names: Sequence[str]) -> list[str]:
    ids = row_ids(table, names)
    if "" in ids:
        raise InputError(f"{table.where(table.rows[ids.index('')])}: the id is empty")
    places(table, ids)
    return ids


def lined_up(table: Table, base: Table, ids: Sequence[str], names: Sequence[str], whole: bool) -> Table:
    """The table's rows in the order of the base, whose ids those are. Unless `whole`, it may lack some."""
    own = unique_ids(table, names)
    _require_all(table, own, base, ids)
    if whole:
        _require_all(base, ids, table, own)
    rows = dict(zip(own, table.rows, strict=True))
    return replace(table, rows=[rows.get(id_, ABSENT) for id_ in ids])


def quoted(text: str) -> str:
    return f"'{first_line(text, 60)}'"


def _require_all(table: Table, ids: Sequence[str], other: Table, others: Sequence[str]) -> None:
    known = set(others)
    if strays := [n for n, id_ in enumerate(ids) if id_ not in known]:
        where, stray = table.where(table.rows[strays[0]]), ids[strays[0]]
        like = next((id_ for id_ in others if _may_become(id_, stray)), None)
        cause = f"; did a spreadsheet or a person change {quoted(like)}?" if like else ""
        raise InputError(
            f"{where}: the id {quoted(stray)} is not in {other.source}{and_more(len(strays))}{cause}"
        )


def _may_become(id_: str, changed: str) -> bool:
    """By a change of case, or as 007 becomes 7 and a long number 1.23457E+18."""
    try:
        tolerance = 0.005 if "e+" in changed.lower() else 1e-14
        return math.isclose(float(id_), float(changed.replace(",", ".")), rel_tol=tolerance)
    except ValueError:
        return id_.casefold() == changed.casefold()

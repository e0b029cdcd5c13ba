"""Put people's grades and the judges' side by side, row for row, with all that is known of each row."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from critique.calibration.columns import (
    HUMAN,
    Column,
    Dimensions,
    Judge,
    filled,
    human_columns,
    judges,
    split,
)
from critique.calibration.estimates import Codes, Floats, Mask
from critique.calibration.joining import ABSENT, ID, lined_up, places, row_ids, unique_ids
from critique.calibration.keys import KEY, Strata, fingerprint, read_key, strata
from critique.calibration.order import Order
from critique.calibration.request import Request
from critique.calibration.sources import Source
from critique.calibration.words import BLANKS
from critique.errors import InputError
from critique.tables import Table, as_text, fold

MOST_SLICES = 1000
BLANK = "(blank)"


@dataclass(frozen=True)
class Study:
    """Every sequence has an entry for each row of the first source."""

    human: Dimensions
    judges: list[Judge]
    ids: Sequence[str] | None
    clusters: Codes
    groups: Codes | None
    slices: dict[str, Codes]
    """The rows of each."""
    sampling: Strata | Floats | None
    """From a sheet's keys, or as each row's weight."""


def study(sources: Sequence[Source], grades: Table | None, request: Request, order: Order | None) -> Study:
    base = sources[0].table
    names = split(request.id, [base]) or [ID]
    ids: Sequence[str] | None
    if grades or len(sources) > 1:
        ids = unique_ids(base, names)
        sources = together(sources, ids, names)
        grades = grades and lined_up(grades, base, ids, names, whole=False)
    else:
        ids = _own_ids(base, names, request)
    tables = [*(source.table for source in sources), *filter(None, [grades])]
    asked = split(request.human, tables) or [HUMAN]
    sheet = grades or next((table for table in tables if table.find(asked[0])), base)
    human = _human(sheet, asked, joined=grades is not None)
    found = judges(sources, split(request.judge, tables), human)
    _require_distinct(human, found)
    graded = np.asarray(np.any(filled(human, BLANKS - set(order.names if order else ())), axis=0))
    groups = _groups(_column(tables, request.within), graded) if request.within else None
    repeats = [id_ or n for n, id_ in enumerate(ids or ())]  # one question, put to several systems
    return Study(
        human=human,
        judges=found,
        ids=ids,
        clusters=_clusters(coded(sources[0].clusters or repeats or range(len(base.rows))), groups),
        groups=groups,
        slices=_slices(_column(tables, request.by)) if request.by else {},
        sampling=(
            _weights(_column(tables, request.chance), graded)
            if request.chance
            else _strata(sheet, base, ids, graded)
        ),
    )


def together(sources: Sequence[Source], ids: Sequence[str], names: Sequence[str]) -> list[Source]:
    """With their rows in the order of the first, whose ids those are."""
    first, *others = sources
    return [
        first,
        *(replace(s, table=lined_up(s.table, first.table, ids, names, whole=True)) for s in others),
    ]


def coded(values: Sequence[Hashable]) -> Codes:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def _own_ids(table: Table, names: Sequence[str], request: Request) -> list[str] | None:
    """A table that is joined to none needs no ids. Those that it has may come again in another slice."""
    if request.id:
        names = [table.column(name) for name in names]
    elif not table.find(ID):
        return None
    ids = row_ids(table, names)
    others = [table.column(name) for name in (request.by, request.within) if name]
    if not request.within or table.find(request.within) != table.find(names[0]):
        keys = [ids, *map(table.texts, others)]
        whole = [" / ".join(parts) if parts[0] else "" for parts in zip(*keys, strict=True)]
        places(table, whole, "; if another column tells them apart, give both to --id")
    return ids


def _human(table: Table, names: Sequence[str], joined: bool) -> Dimensions:
    try:
        return human_columns(table, names)
    except InputError as error:
        if joined or not table.find("verdict"):
            raise
        raise InputError(f"{error}. Give the file of people's grades as --grades") from error


def _require_distinct(human: Dimensions, found: Sequence[Judge]) -> None:
    for judge in found:
        for name, column in judge.columns.items():
            if column.table is human[name].table and column.name == human[name].name:
                raise InputError(f"'{column.name}' cannot be both people's column and a judge's")


def _column(tables: Sequence[Table], name: str) -> Column:
    table = next((table for table in tables if table.find(name)), tables[0])
    return Column(table, table.column(name))


def _groups(column: Column, graded: Mask) -> Codes:
    if (lacking := graded & np.array([not text for text in column.texts])).any():
        raise InputError(
            f"{column.where(int(lacking.argmax()))}: '{column.name}' is empty, so it is in no group"
        )
    return coded(column.texts)


def _slices(column: Column) -> dict[str, Codes]:
    names: dict[str, str] = {}
    spelt = {text: names.setdefault(fold(text), text or BLANK) for text in dict.fromkeys(column.texts)}
    if len(names) > MOST_SLICES:
        raise InputError(
            f"--by takes at most {MOST_SLICES:,} slices, and '{column.name}' has {len(names):,}; "
            "--within gives the mean over many groups"
        )
    codes = coded([spelt[text] for text in column.texts])
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(
        sorted(
            zip(names.values(), rows, strict=True),
            key=lambda each: (len(each[0]) * each[0].isdigit(), each[0]),
        )
    )


def _clusters(own: Codes, groups: Codes | None) -> Codes:
    """Rows are in one cluster if they share either, or a chain of rows does."""
    if groups is None:
        return own
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(own)
    links = coo_array((np.ones(size), (own, groups + size)), shape=(2 * size, 2 * size))
    return np.asarray(connected_components(links, directed=False)[1][own], np.intp)


def _weights(column: Column, graded: Mask) -> Floats:
    chances = np.array(column.table.numbers(column.name), float)
    if (wrong := graded & ~((chances >= 1e-12) & (chances <= 1))).any():
        where = column.where(int(wrong.argmax()))
        raise InputError(f"{where}: '{column.name}' must be a chance above 0 and at most 1")
    return 1 / np.where(graded, chances, 1)


def _strata(sheet: Table, base: Table, ids: Sequence[str] | None, graded: Mask) -> Strata | None:
    if not (column := sheet.find(KEY)) or not graded.any():
        return None
    if ids is None:
        raise InputError(f"{sheet.source} has lost its column '{ID}', without which '{KEY}' cannot be read")
    output = base.find("output") if base is not sheet else None
    keys = []
    for row, judged, id_, counts in zip(sheet.rows, base.rows, ids, graded, strict=True):
        key = read_key(as_text(row.cells.get(column)), id_) if counts and row is not ABSENT else None
        if counts and key is None:
            raise InputError(
                f"{sheet.where(row)}: '{KEY}' is missing or not this row's, so its chance is unknown. "
                "Was the row added by hand, or were only some columns sorted?"
            )
        if key and output and key.text != fingerprint(as_text(judged.cells.get(output))):
            raise InputError(f"{sheet.where(row)}: what was graded is not the output in {base.where(judged)}")
        keys.append(key)
    return strata(keys, sheet.source)

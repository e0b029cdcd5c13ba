"""Put people's grades and the judges' side by side, row for row, with all that is known of each row."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from critique.calibration.columns import HUMAN, Column, Dimensions, filled, human_columns, split
from critique.calibration.estimates import Codes, Mask
from critique.calibration.favour import disputed, flagged
from critique.calibration.joining import ID, lined_up, places, row_ids, unique_ids
from critique.calibration.judges import Judge, judges
from critique.calibration.order import Order
from critique.calibration.request import Request
from critique.calibration.sampling import Chances, Even, Strata, read_chances, read_strata
from critique.calibration.sources import Source
from critique.calibration.words import BLANKS
from critique.errors import InputError
from critique.tables import Table, fold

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
    sampling: Strata | Chances | Even


def study(sources: Sequence[Source], grades: Table | None, request: Request, order: Order | None) -> Study:
    base = sources[0].table
    is_the_grades = grades and request.id and all(map(grades.find, request.id))
    names = id_columns(grades if grades and is_the_grades else base, request.id)
    ids: Sequence[str] | None
    if grades or len(sources) > 1:
        ids = unique_ids(base, names)
        sources = together(sources, ids, names)
        if grades:
            grades = _without_remarks(grades, request.human, names, set(ids))
            grades = lined_up(grades, base, ids, names, whole=False)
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
    # In a single table, `label` may be people's own grade.
    favoured = flagged(tables) | (disputed([], tables[:-1]) if grades else False)
    return Study(
        human=human,
        judges=found,
        ids=ids,
        clusters=_clusters(coded(sources[0].clusters or repeats or range(len(base.rows))), groups),
        groups=groups,
        slices=_slices(_column(tables, request.by)) if request.by else {},
        sampling=(
            read_chances(_column(tables, request.chance), graded)
            if request.chance
            else read_strata(sheet, base, ids, graded) or Even(favoured)
        ),
    )


def id_columns(table: Table, given: Sequence[str]) -> list[str]:
    return [table.column(name) for name in split(given, [table])] or [ID]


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
    if not table.find(names[0]):
        return None
    ids = row_ids(table, names)
    others = [table.column(name) for name in (request.by, request.within) if name]
    if not request.within or table.find(request.within) != table.find(names[0]):
        keys = [ids, *map(table.texts, others)]
        whole = [" / ".join(parts) if parts[0] else "" for parts in zip(*keys, strict=True)]
        places(table, whole, "; if another column tells them apart, give both to --id")
    return ids


def _without_remarks(grades: Table, human: Sequence[str], names: Sequence[str], ids: set[str]) -> Table:
    """A line such as `Graded by Ann` has neither a grade nor a known id."""
    columns = human_columns(grades, split(human, [grades]) or [HUMAN]).values()
    rows = zip(grades.rows, row_ids(grades, names), *(column.texts for column in columns), strict=True)
    return replace(grades, rows=[row for row, id_, *given in rows if id_ in ids or any(given)])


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
            key=lambda each: (len(each[0]) if each[0].isdigit() else 0, each[0]),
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

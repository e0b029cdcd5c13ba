"""Find the columns that --human and --judge name, and pair them dimension by dimension."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from critique.calibration.sources import Source
from critique.calibration.words import BLANKS
from critique.errors import InputError
from critique.tables import Table, fold
from critique.tables.numbers import readings

HUMAN = "human"
OVERALL = ""
"""The dimension of a grade that has no others."""
SCALES = {"1-5": (1, 5), "0-5": (0, 5), "percent": (0, 100)}
_GLANCE = 200


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str

    @cached_property
    def texts(self) -> list[str]:
        return self.table.texts(self.name)

    @cached_property
    def is_numeric(self) -> bool:
        """Most of its first values are numbers. The others are then mistakes."""
        first = list(islice((text for text in self.texts if text.lower() not in BLANKS), _GLANCE))
        return 2 * sum(bool(readings(text.removesuffix("%"))) for text in first) > len(first)

    @property
    def is_empty(self) -> bool:
        return all(text.lower() in BLANKS for text in self.texts)

    def where(self, row: int) -> str:
        return self.table.where(self.table.rows[row])


Dimensions = dict[str, Column]


@dataclass(frozen=True)
class Judge:
    name: str
    field: str
    """What --judge calls its columns."""
    columns: Dimensions
    table: Table

    @property
    def bounds(self) -> tuple[int, int] | None:
        """Those of its scores, which the output of `judge` states."""
        stated = self.table.texts("scale") if self.table.find("scale") else ()
        is_numeric = all(column.is_numeric for column in self.columns.values())
        return SCALES.get(next(filter(None, stated), "")) if is_numeric else None


def filled(columns: Dimensions, blanks: Collection[str] = BLANKS) -> list[list[bool]]:
    """For each dimension, which rows have a grade."""
    return [[text.lower() not in blanks for text in column.texts] for column in columns.values()]


def split(names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Comma lists, unless a column has the comma in its name."""
    return [
        part.strip()
        for name in names
        for part in ([name] if any(table.find(name) for table in tables) else name.split(","))
    ]


def human_columns(table: Table, names: Sequence[str]) -> Dimensions:
    if len(names) > 1:
        return {table.column(name): Column(table, table.column(name)) for name in names}
    if found := named(table, names[0]):
        return found
    if len(prefixed := named(table, f"{names[0]}_*")) > 1 or (names[0] == HUMAN and prefixed):
        return prefixed
    return {OVERALL: Column(table, table.column(names[0]))}


def select(sources: Sequence[Source], names: Sequence[str]) -> tuple[list[Source], list[str]]:
    """The sources of the critics among these names, if there are any; and the other names."""
    critics = {source.critic for source in sources if source.critic and not source.table.find(source.critic)}
    critics &= set(names)
    chosen = [source for source in sources if not critics or source.critic in critics]
    return chosen, [name for name in names if name not in critics]


def judges(sources: Sequence[Source], names: Sequence[str], human: Dimensions) -> list[Judge]:
    """With no column named, each source's own field is taken."""
    chosen, fields = select(sources, names)
    found = [
        (source, field, columns)
        for source in chosen
        for field, columns in _paired(source.table, fields or [_own_field(source.table, human)], human)
    ]
    labels = [source.critic or (source.table.source if len(chosen) > 1 else "") for source, _, _ in found]
    if len(chosen) > len(set(labels)):
        labels = [" ".join(filter(None, (s.critic, s.table.source))) for s, _, _ in found]
    result = [
        Judge(
            label if label and labels.count(label) == 1 else f"{label} {field}".strip(),
            field,
            columns,
            source.table,
        )
        for label, (source, field, columns) in zip(labels, found, strict=True)
    ]
    if len({judge.name for judge in result}) < len(result):
        raise InputError("--judge names a column twice")
    return result


def named(table: Table, name: str) -> Dimensions:
    """A column, the keys of a column of objects, one such key after a dot, or the columns that fit a `*`."""
    if column := table.find(name):
        return _keys(table, column) or {OVERALL: Column(table, column)}
    parent, dot, key = name.partition(".")
    if dot and (column := table.find(parent)):
        inner = {fold(own): each for own, each in _keys(table, column).items()}
        return {OVERALL: inner[fold(key)]} if fold(key) in inner else {}
    if name.count("*") != 1:
        return {}
    start, end = (re.escape(fold(part).strip(".")) for part in name.split("*"))
    pattern = re.compile(f"{start}[ .]*(.+?)[ .]*{end}")
    fits = {column: pattern.fullmatch(fold(column)) for column in table.columns}
    return {fit[1]: Column(table, table.column(column)) for column, fit in fits.items() if fit}


def first_given(table: Table, fields: Sequence[str]) -> str | None:
    """The first of these columns that has a value."""
    columns = filter(None, map(table.find, fields))
    return next((c for c in columns if any(row.cells.get(c) not in (None, "") for row in table.rows)), None)


def own_answer(table: Table, fields: Sequence[str]) -> str | None:
    """The same, but in the output of `judge` not a field that came with the input: it may be people's."""
    if table.find("style") and table.find("verdict"):
        own = {
            "verdict",
            "score",
            *table.texts("style"),
        }  # the styles `grade` and `scores` are named for theirs
        fields = [field for field in fields if field in own]
    return first_given(table, fields)


def _keys(table: Table, column: str) -> Dimensions:
    cells = [row.cells.get(column) for row in table.rows]
    if not isinstance(next(filter(None, cells), None), dict):
        return {}
    rows = []
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and not isinstance(cell, dict):
            raise InputError(f"{table.where(row)}: '{column}' is not an object, as it is in other rows")
        rows.append(row._replace(cells=cell if isinstance(cell, dict) else {}))
    inner = replace(table, columns=tuple({key: None for row in rows for key in row.cells}), rows=rows)
    return {key: Column(inner, key) for key in inner.columns}


def _own_field(table: Table, human: Dimensions) -> str:
    if OVERALL not in human:
        fields = ["judge", "scores"]
    elif human[OVERALL].is_numeric and not set(human[OVERALL].texts) <= {"0", "1", ""}:
        fields = ["judge", "score", "grade", "verdict"]
    else:
        fields = ["judge", "grade", "verdict", "score"]
    own = {column.name for column in human.values() if column.table is table}
    if found := own_answer(table, [field for field in fields if table.find(field) not in own]):
        return found
    raise InputError(
        f"{table.source} holds no judge's answer under {', '.join(fields)}: name its column with --judge. "
        "For a filled sheet, give the file that it was drawn from, and the sheet as --grades"
    )


def _paired(table: Table, fields: Sequence[str], human: Dimensions) -> list[tuple[str, Dimensions]]:
    """The judges in one table, each with a column for each of people's."""
    paired: list[tuple[str, Dimensions]] = []
    plain: list[Column] = []
    for field in fields:
        found = named(table, field) or (OVERALL not in human and named(table, f"{field}_*"))
        found = found or {OVERALL: Column(table, table.column(field))}
        if OVERALL in found or (OVERALL in human and "*" in field):
            plain += found.values()
        else:
            paired.append((field, _by_name(found, human, f"'{field}' in {table.source}")))
    if len(plain) % len(human):
        raise InputError(f"--human names {len(human)} dimensions, so each judge needs {len(human)} columns")
    for start in range(0, len(plain), len(human)):
        columns = plain[start : start + len(human)]
        paired.append((",".join(c.name for c in columns), dict(zip(human, columns, strict=True))))
    return paired


def _by_name(found: Dimensions, human: Dimensions, subject: str) -> Dimensions:
    folded = {fold(name): column for name, column in found.items()}
    if OVERALL in human:
        raise InputError(
            f"{subject} has the dimensions {', '.join(found)}, and people gave one grade: "
            "name one of them after a dot, or another column"
        )
    for name in human:
        if fold(name) not in folded:
            raise InputError(f"{subject} has no dimension '{name}'; it has {', '.join(found)}")
    return {name: folded[fold(name)] for name in human}

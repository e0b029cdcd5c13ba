"""Every corruption operator, by kind."""

from sqlglot import exp

from critique.corrupt import date, group, join
from critique.errors import InputError
from critique.sql.changes import Rule
from critique.sql.clauses import MIRRORED
from critique.sql.dates import DIFFERENCES, SHIFTS, TRUNCATIONS

_DATE_ARITHMETIC = (*SHIFTS, exp.Add, exp.Sub)

OPERATORS: dict[str, tuple[Rule, ...]] = {
    "join": (
        Rule(join.swap_join_key, at=(exp.EQ, exp.NEQ, exp.In)),
        Rule(join.left_join, at=(exp.Join,)),
        Rule(join.inner_join, at=(exp.Join,)),
    ),
    "group": (
        Rule(group.drop_group_key, at=(exp.Select,)),
        Rule(group.add_group_key, at=(exp.Select,)),
        Rule(group.group_by_raw_time, at=(exp.Select,)),
        Rule(group.change_time_grain, at=(exp.Select,)),
    ),
    "date": (
        Rule(date.flip_date_direction, at=_DATE_ARITHMETIC),
        Rule(date.flip_date_comparison, at=tuple(MIRRORED)),
        Rule(date.wrong_date_unit, at=(*SHIFTS, *DIFFERENCES, *TRUNCATIONS, exp.Interval)),
        Rule(date.wrong_date_length, at=_DATE_ARITHMETIC),
        Rule(date.shift_date_literal, at=(exp.Literal,)),
        Rule(date.shift_date_part, at=(exp.EQ,)),
        Rule(date.swap_datediff_arguments, at=DIFFERENCES),
    ),
}

MODES = ("random", *OPERATORS, "all")


def require_mode(mode: str) -> None:
    if mode not in MODES:
        raise InputError(f"unknown corruption '{mode}'; --corrupt takes {', '.join(MODES)}")

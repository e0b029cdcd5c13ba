"""Each vendor's types, as types that DuckDB has without an extension."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from critique.errors import InputError, first_line
from critique.sql.catalog import Family, family_of

_T = exp.DType
_KEPT = {
    *(_T.BOOLEAN, _T.TINYINT, _T.SMALLINT, _T.INT, _T.BIGINT, _T.INT128, _T.FLOAT, _T.DOUBLE),
    *(_T.UTINYINT, _T.USMALLINT, _T.UINT, _T.UBIGINT, _T.UINT128, _T.UUID, _T.JSON, _T.INTERVAL),
    *(_T.DATE, _T.TIME, _T.TIMETZ, _T.TIMESTAMP, _T.TIMESTAMPNTZ, _T.TIMESTAMPTZ, _T.VARBINARY),
}
_RENAMED = {
    **dict.fromkeys((_T.VARIANT, _T.OBJECT, _T.JSONB), _T.JSON),
    **dict.fromkeys((_T.DATETIME, _T.TIMESTAMP_S, _T.TIMESTAMP_MS, _T.TIMESTAMP_NS), _T.TIMESTAMP),
    **dict.fromkeys((_T.BINARY, _T.BLOB), _T.VARBINARY),
    _T.SMALLSERIAL: _T.SMALLINT,
    _T.SERIAL: _T.INT,
    _T.BIGSERIAL: _T.BIGINT,
    _T.MEDIUMINT: _T.INT,
    _T.TIMESTAMPLTZ: _T.TIMESTAMPTZ,
    _T.DECFLOAT: _T.DOUBLE,
}
_WIDENED = {
    "snowflake": {_T.FLOAT: _T.DOUBLE, _T.TINYINT: _T.BIGINT, _T.SMALLINT: _T.BIGINT},
    "bigquery": {_T.FLOAT: _T.DOUBLE, _T.TINYINT: _T.BIGINT, _T.SMALLINT: _T.BIGINT, _T.INT: _T.BIGINT},
}
_PLAIN_DECIMAL = {"snowflake": (38, 0), "duckdb": (18, 3)}
_MOST_DIGITS = 38
_ALIASES = {"": "text", "serial2": "smallserial", "serial4": "serial", "serial8": "bigserial"}
_VENDOR_TYPE = re.compile(r'(?is)(?P<name>(?>(?:[\w$.]|"[^"]*")+))(?:\s+varying)?\s*(?:\(.*\)|<.*>)?')
_ARRAY = re.compile(r"(?is)(?P<element>[^\[]*[^\[\s])(?P<dimensions>\s+ARRAY|(?:\s*\[\d*\]){1,9})")
_INTERVAL = re.compile(r"(?i)interval\b(?:[\s\d()]|year|month|day|hour|minute|second|to)*$")

# SQLite's rules of affinity, in their order, with the names under which people keep dates, flags and text.
_AFFINITIES: tuple[tuple[str, exp.DType], ...] = (
    ("INT", _T.BIGINT),
    ("CHAR|CLOB|TEXT", _T.TEXT),
    ("BLOB|^$|^ANY$", _T.VARBINARY),
    ("REAL|FLOA|DOUB", _T.DOUBLE),
    ("DATETIME|TIMESTAMP", _T.TIMESTAMP),
    ("^DATE", _T.DATE),
    ("^BOOL", _T.BOOLEAN),
    ("^(TIME|UUID|JSON|STRING)", _T.TEXT),
    ("", _T.DOUBLE),
)


class ColumnType(NamedTuple):
    type: exp.DataType
    family: Family
    size: int | None = None
    serial: bool = False


@lru_cache(maxsize=1024)
def column_type(text: str, dialect: str) -> ColumnType:
    if dialect == "sqlite":
        kind = next(kind for pattern, kind in _AFFINITIES if re.search(pattern, text.upper()))
        type_ = exp.DataType(this=kind)
        # A column with no type holds anything, as text does: words, numbers and dates.
        return ColumnType(type_, "text" if text.upper() in ("", "ANY") else family_of(type_))
    written = _parse(text, dialect)
    type_ = portable(written, dialect)
    if type_.is_type(_T.DECIMAL):
        scale = _numbers(type_)[1]
        return ColumnType(type_, "number" if scale else "integer", scale)
    if written.this in (*exp.DataType.TEXT_TYPES, _T.BPCHAR) and dialect != "duckdb":  # it ignores lengths
        default = 1 if written.is_type(_T.CHAR, _T.NCHAR) else None
        return ColumnType(type_, "text", next(iter(_numbers(written)), default))
    serial = written.is_type(_T.SMALLSERIAL, _T.SERIAL, _T.BIGSERIAL)
    return ColumnType(type_, family_of(type_), serial=serial)


def is_stand_in(text: str, dialect: str) -> bool:
    """Whether the type becomes text only because DuckDB lacks it."""
    if dialect == "sqlite":
        return False
    written = _parse(text, dialect)
    is_text = written.this in (*exp.DataType.TEXT_TYPES, _T.BPCHAR)
    return not is_text and portable(written, dialect).is_type(_T.TEXT)


def portable(type_: exp.DataType, dialect: str) -> exp.DataType:
    kind = _WIDENED.get(dialect, {}).get(type_.this) or _RENAMED.get(type_.this, type_.this)
    if kind in (_T.DECIMAL, _T.BIGDECIMAL, _T.MONEY):
        return _decimal([19, 2] if kind is _T.MONEY else _numbers(type_), dialect)
    if kind in (_T.ARRAY, _T.LIST, _T.MAP, _T.STRUCT):
        return _nested(type_, dialect)
    return exp.DataType(this=kind if kind in _KEPT else _T.TEXT)


def _parse(text: str, dialect: str) -> exp.DataType:
    if array := _ARRAY.fullmatch(text):
        element = _parse(array["element"], dialect)
        for _ in range(array["dimensions"].count("[") or 1):
            element = exp.DataType(this=_T.ARRAY, expressions=[element], nested=True)
        return element
    text = "interval" if _INTERVAL.match(text) else _ALIASES.get(text.lower(), text)
    vendors = _VENDOR_TYPE.fullmatch(text)
    # DataType.build would pass over whatever follows a type, such as the next column.
    for spelling in (text, vendors["name"]) if vendors else (text,):
        with suppress(SqlglotError, ValueError, RecursionError):
            return parse_one(spelling, dialect=dialect, into=exp.DataType)
    if vendors:
        return exp.DataType(this=_T.USERDEFINED)
    raise InputError(f"cannot read the type '{first_line(' '.join(text.split()), 40)}'; is a comma missing?")


def _numbers(type_: exp.DataType) -> list[int]:
    return [int(parameter.name) for parameter in type_.expressions if parameter.name.isdigit()]


def _decimal(numbers: list[int], dialect: str) -> exp.DataType:
    precision, scale = (*numbers, 0)[:2] if numbers else _PLAIN_DECIMAL.get(dialect, (_MOST_DIGITS, 9))
    if dialect == "snowflake" and (precision, scale) == (_MOST_DIGITS, 0):
        return exp.DataType(this=_T.BIGINT)  # how Snowflake exports every integer
    if precision > _MOST_DIGITS:
        precision, scale = _MOST_DIGITS, min(scale, 9)
    return exp.DataType.build(f"DECIMAL({max(precision, 1)}, {min(scale, precision)})")


def _nested(type_: exp.DataType, dialect: str) -> exp.DataType:
    parts: list[exp.Expr] = []
    for part in type_.expressions:
        if isinstance(part, exp.ColumnDef) and part.kind:
            parts.append(
                exp.ColumnDef(this=exp.to_identifier(part.name, True), kind=portable(part.kind, dialect))
            )
        elif isinstance(part, exp.DataType) and not type_.is_type(_T.STRUCT):
            parts.append(portable(part, dialect))
    json = exp.DataType(this=_T.JSON)
    if type_.this in (_T.ARRAY, _T.LIST):
        return exp.DataType(this=_T.ARRAY, expressions=parts or [json], nested=True)
    return exp.DataType(this=type_.this, expressions=parts, nested=True) if parts else json

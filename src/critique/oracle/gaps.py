"""What sqlglot's translation for DuckDB would silently change. Each is put right on the tree, or refused."""

import re

from sqlglot import exp
from sqlglot.errors import UnsupportedError

_QUARTER = "{quarter}"


def mend(node: exp.Expr, dialect: str) -> None:
    match node:
        case exp.Window() if node.this.name.upper() == "RATIO_TO_REPORT":
            _spell_out_ratio_to_report(node)
        case exp.Div() if dialect == "postgres":  # 7 / 2 is 3, as DuckDB's 7 // 2 is
            node.replace(exp.IntDiv(this=node.left, expression=node.right))
        case exp.DataType(this=exp.DType.DECIMAL, expressions=[]) if dialect in ("postgres", "bigquery"):
            node.replace(exp.DataType(this=exp.DType.DOUBLE))  # DuckDB's plain DECIMAL keeps three places
        case exp.Cast():
            _mend_cast(node, dialect)
        case exp.Like() | exp.ILike() if dialect in ("postgres", "bigquery") and "\\" in node.right.name:
            if not isinstance(node.parent, exp.Escape):
                node.replace(exp.Escape(this=node.copy(), expression=exp.Literal.string("\\")))
        case exp.Extract() if dialect == "bigquery" and (day := _week_start(node.this)):
            week = exp.TimeToStr(this=node.expression, format=exp.Literal.string(day))
            node.replace(exp.cast(week, "int"))
        case exp.TimeToStr() if dialect in ("postgres", "snowflake") and node.args["format"].is_string:
            _mend_format(node, dialect)
        case exp.JSONBExtract() | exp.JSONBExtractScalar() if node.expression.is_string:
            path = exp.Literal.string("/" + node.expression.name.strip("{}").replace(",", "/"))
            name = "json_extract" if isinstance(node, exp.JSONBExtract) else "json_extract_string"
            node.replace(exp.Anonymous(this=name, expressions=[node.this, path]))


def refuse_if_lossy(node: exp.Expr, dialect: str) -> None:
    if isinstance(node, exp.LimitOptions) and node.args.get("with_ties"):
        raise UnsupportedError("WITH TIES is not supported")
    is_format = isinstance(node, exp.TimeToStr) and dialect in ("postgres", "snowflake")
    if is_format and (
        left := re.search(r"[A-SU-Za-z]+", re.sub(r'%-?.|"[^"%]*"|Q', "", node.text("format")))
    ):
        raise UnsupportedError(f"the format element {left[0]} is not supported")


def _mend_cast(cast: exp.Cast, dialect: str) -> None:
    value, size = cast.this, next(iter(cast.to.expressions), None)
    if (
        dialect == "snowflake"
        and isinstance(value, exp.JSONExtract)
        and cast.to.this in exp.DataType.TEXT_TYPES
    ):
        # A JSON text would keep its quotes.
        value.replace(exp.Paren(this=exp.JSONExtractScalar(this=value.this, expression=value.expression)))
    elif dialect == "postgres" and size and cast.to.this is exp.DType.VARCHAR:
        cast.replace(exp.Left(this=cast.copy(), expression=exp.Literal.number(size.name)))


def _week_start(part: exp.Expr) -> str | None:
    """BigQuery's WEEK starts on Sunday, or on the day that it names. DuckDB's is the ISO week."""
    if isinstance(part, exp.WeekStart):
        return {"SUNDAY": "%U", "MONDAY": "%W"}.get(part.name.upper())
    return "%U" if part.name.upper() == "WEEK" else None


def _mend_format(call: exp.TimeToStr, dialect: str) -> None:
    """Text in double quotes stands for itself, and in Postgres Q is the quarter."""
    bare = _QUARTER if dialect == "postgres" else "Q"
    written = call.args["format"].name
    mended = re.sub(r'"([^"]*)"|Q', lambda found: bare if found[1] is None else found[1], written)
    call.set("format", exp.Literal.string(mended))
    if _QUARTER in mended:
        quarter = exp.cast(exp.Quarter(this=call.this.copy()), "text")
        call.replace(exp.func("replace", call.copy(), exp.Literal.string(_QUARTER), quarter))


def _spell_out_ratio_to_report(window: exp.Window) -> None:
    if isinstance(window.this, exp.Anonymous) and len(window.this.expressions) == 1:
        (value,) = window.this.expressions
        total = exp.Window(this=exp.Sum(this=value.copy()), partition_by=window.args.get("partition_by"))
        divisor = exp.Nullif(this=total, expression=exp.Literal.number(0))
        window.replace(exp.Paren(this=exp.Div(this=exp.Paren(this=value), expression=divisor)))

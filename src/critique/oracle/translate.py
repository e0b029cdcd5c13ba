"""Translate a query for DuckDB, with the clock pinned."""

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from critique.errors import LimitError, first_line
from critique.records import Schema
from critique.sql.dates import clock_type
from critique.sql.ddl import catalog_of
from critique.sql.parsing import syntax_errors

_CLOCK_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M:%S", "timestamp": "%Y-%m-%d %H:%M:%S"}


def to_duckdb(tree: exp.Expr, schema: Schema, faithful: bool = False) -> str:
    """With `faithful`, refuse what sqlglot can only approximate: a proof would be of another query."""
    holder = exp.Paren(this=tree.copy())
    for node in reversed(list(holder.walk())):  # children before their parents
        if type_ := clock_type(node):
            node.replace(exp.cast(exp.Literal.string(schema.as_of.strftime(_CLOCK_FORMATS[type_])), type_))
        elif isinstance(node, exp.Table | exp.Column) and node.args.get("db"):
            _drop_qualifiers(node, schema)
        elif isinstance(node, exp.Window) and node.this.name.upper() == "RATIO_TO_REPORT":
            _spell_out_ratio_to_report(node)
    level = ErrorLevel.RAISE if faithful else ErrorLevel.IGNORE
    with syntax_errors():
        try:
            return str(holder.this.pop().sql("duckdb", copy=False, comments=False, unsupported_level=level))
        except UnsupportedError as error:
            raise LimitError(f"the query cannot be translated for DuckDB: {first_line(error)}") from error


def _drop_qualifiers(node: exp.Table | exp.Column, schema: Schema) -> None:
    """ANALYTICS.PUBLIC.TASKS is the schema's TASKS."""
    if catalog_of(schema).table(node.table if isinstance(node, exp.Column) else node.name):
        node.set("db", None)
        node.set("catalog", None)


def _spell_out_ratio_to_report(window: exp.Window) -> None:
    if isinstance(window.this, exp.Anonymous) and len(window.this.expressions) == 1:
        (value,) = window.this.expressions
        total = exp.Window(this=exp.Sum(this=value.copy()), partition_by=window.args.get("partition_by"))
        divisor = exp.Nullif(this=total, expression=exp.Literal.number(0))
        window.replace(exp.Paren(this=exp.Div(this=exp.Paren(this=value), expression=divisor)))

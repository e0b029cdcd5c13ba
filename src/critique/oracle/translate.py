"""Write a tree as SQL for the schema's engine. For DuckDB that is a translation, with the clock pinned."""

from datetime import timedelta

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from critique.errors import LimitError, first_line
from critique.oracle.gaps import mend, refuse_if_lossy
from critique.records import Schema
from critique.sql.dates import clock_type
from critique.sql.ddl import catalog_of
from critique.sql.parsing import syntax_errors

_NAMED_DAYS = {"now": None, "today": 0, "yesterday": -1, "tomorrow": 1}
_CLOCK_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M:%S", "timestamp": "%Y-%m-%d %H:%M:%S"}


def to_engine(tree: exp.Expr, schema: Schema, faithful: bool = False) -> str:
    """With `faithful`, refuse what sqlglot can only approximate: a proof would be of another query."""
    holder = exp.Paren(this=tree.copy())
    native = schema.dialect == "sqlite"
    level = ErrorLevel.RAISE if faithful else ErrorLevel.IGNORE
    with syntax_errors():
        try:
            for node in () if native else reversed(list(holder.walk())):  # children before their parents
                if faithful:
                    refuse_if_lossy(node, schema.dialect)
                _adapt(node, schema)
            dialect = "sqlite" if native else "duckdb"
            return str(holder.this.pop().sql(dialect, copy=False, comments=False, unsupported_level=level))
        except UnsupportedError as error:
            raise LimitError(f"the query cannot be translated for DuckDB: {first_line(error)}") from error


def _adapt(node: exp.Expr, schema: Schema) -> None:
    if isinstance(node, exp.Func) and (type_ := clock_type(node)):
        node.replace(_clock(node, type_, schema))
    elif isinstance(node, exp.Table):
        _name_table(node, schema)
    elif isinstance(node, exp.Column) and node.args.get("db") and catalog_of(schema).resolve(_table_of(node)):
        node.set("db", None)
        node.set("catalog", None)
    elif isinstance(node, exp.Anonymous) and node.name.lower() == "age" and len(node.expressions) == 1:
        node.set("expressions", [_clock(node, "date", schema), *node.expressions])
    elif isinstance(node, exp.Cast) and node.this.is_string and node.name.lower() in _NAMED_DAYS:
        _pin_named_day(node, schema)
    else:
        mend(node, schema.dialect)


def _pin_named_day(cast: exp.Cast, schema: Schema) -> None:
    if cast.to.this in exp.DataType.TEMPORAL_TYPES:
        days = _NAMED_DAYS[cast.name.lower()]
        moment = schema.as_of if days is None else schema.as_of.date() + timedelta(days)
        cast.set("this", exp.Literal.string(str(moment)))


def _clock(call: exp.Expr, type_: str, schema: Schema) -> exp.Expr:
    if isinstance(call, exp.CurrentDate | exp.CurrentDatetime) and call.this and call.this.is_string:
        moment = exp.cast(exp.Literal.string(f"{schema.as_of}+00"), "timestamptz")
        return exp.cast(exp.AtTimeZone(this=moment, zone=call.this), type_)
    text = schema.as_of.strftime(_CLOCK_FORMATS[type_])
    if type_ == "timestamp" and isinstance(call, exp.CurrentTimestamp) and schema.dialect != "snowflake":
        text, type_ = f"{text}+00", "timestamptz"
    return exp.Cast(this=exp.Literal.string(text), to=exp.DataType(this=exp.DType[type_.upper()]))


def _name_table(mention: exp.Table, schema: Schema) -> None:
    """ANALYTICS.PUBLIC.TASKS is the engine's main.TASKS, which no CTE can hide."""
    table = catalog_of(schema).resolve(mention)
    if table is None or (not mention.db and table.name.lower() == mention.name.lower()):
        return
    if not mention.db and any(
        cte.alias.lower() == mention.name.lower() for cte in mention.root().find_all(exp.CTE)
    ):
        return
    if not mention.alias and not isinstance(mention.parent, exp.Schema | exp.Insert):
        mention.set("alias", exp.TableAlias(this=mention.this.copy()))
    mention.set("this", exp.to_identifier(table.name, quoted=True))
    mention.set("db", exp.to_identifier("main"))
    mention.set("catalog", None)


def _table_of(column: exp.Column) -> exp.Table:
    return exp.table_(column.table, column.db, column.catalog or None)

"""Write a tree as SQL for the schema's engine. For DuckDB that is a translation, with the clock pinned."""

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from critique.errors import LimitError, first_line
from critique.records import Schema
from critique.sql.dates import clock_type
from critique.sql.ddl import catalog_of
from critique.sql.parsing import syntax_errors

_CLOCK_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M:%S", "timestamp": "%Y-%m-%d %H:%M:%S"}


def to_engine(tree: exp.Expr, schema: Schema, faithful: bool = False) -> str:
    """With `faithful`, refuse what sqlglot can only approximate: a proof would be of another query."""
    holder = exp.Paren(this=tree.copy())
    native = schema.dialect == "sqlite"
    for node in () if native else reversed(list(holder.walk())):  # children before their parents
        _adapt(node, schema)
    level = ErrorLevel.RAISE if faithful else ErrorLevel.IGNORE
    with syntax_errors():
        try:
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
    elif isinstance(node, exp.Window) and node.this.name.upper() == "RATIO_TO_REPORT":
        _spell_out_ratio_to_report(node)
    elif schema.dialect == "postgres":
        _use_postgres_numbers(node)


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


def _spell_out_ratio_to_report(window: exp.Window) -> None:
    if isinstance(window.this, exp.Anonymous) and len(window.this.expressions) == 1:
        (value,) = window.this.expressions
        total = exp.Window(this=exp.Sum(this=value.copy()), partition_by=window.args.get("partition_by"))
        divisor = exp.Nullif(this=total, expression=exp.Literal.number(0))
        window.replace(exp.Paren(this=exp.Div(this=exp.Paren(this=value), expression=divisor)))


def _use_postgres_numbers(node: exp.Expr) -> None:
    """In Postgres 7 / 2 is 3, as DuckDB's 7 // 2 is, and a plain NUMERIC keeps more than three decimals."""
    if isinstance(node, exp.Div):
        node.replace(exp.IntDiv(this=node.left, expression=node.right))
    elif isinstance(node, exp.Extract) and node.find_ancestor(exp.Div):
        node.replace(exp.cast(node.copy(), "double"))
    elif isinstance(node, exp.DataType) and node.is_type("decimal") and not node.expressions:
        node.replace(exp.DataType.build("double"))

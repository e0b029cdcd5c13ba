"""Respell, in the query's own dialect, what the oracle could not otherwise read or translate.

These need to know columns' types, which sqlglot's translation does not. Critics never see the outcome.
"""

from sqlglot import exp

from critique.errors import LimitError
from critique.oracle.postgres import Fix, fix_for_postgres
from critique.sql.clauses import key_ordinals
from critique.sql.dates import TO_DATE, TRUNCATIONS, is_temporal
from critique.sql.source import Source, source_of

_TO_TIMESTAMP = ("TO_TIMESTAMP", "TO_TIMESTAMP_NTZ", "TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_TZ")
_DEEPEST_VIEW = 20


def without_views(source: Source) -> Source:
    """The query with each view's own query in its place."""
    catalog = source.catalog
    if not catalog.views:
        return source
    for _ in range(_DEEPEST_VIEW):
        ctes = {cte.alias.lower() for cte in source.tree.find_all(exp.CTE)}
        tree = source.tree.copy()
        views = [
            (mention, view)
            for mention in tree.find_all(exp.Table)
            if (mention.db or mention.name.lower() not in ctes)
            and not catalog.resolve(mention)
            and (view := catalog.resolve_view(mention))
        ]
        if not views:
            return source
        for mention, view in views:
            alias = mention.args.get("alias") or exp.TableAlias(this=mention.this)
            mention.replace(exp.Subquery(this=view.copy(), alias=alias))
        source = source_of(tree.sql(source.schema.dialect), source.schema)
    raise LimitError(f"the query's views nest more than {_DEEPEST_VIEW} deep")


def portable(source: Source) -> Source:
    dialect = source.schema.dialect
    respell = _read_quoted_text if dialect == "sqlite" else _respell
    suspects = () if dialect == "duckdb" else source.tree.walk()
    fixes = {id(node): fix for node in suspects if (fix := respell(source, node))}
    if not fixes:
        return source
    tree = source.tree.copy()
    for node, copied in reversed(list(zip(source.tree.walk(), tree.walk(), strict=True))):
        if id(node) in fixes:
            fixes[id(node)](copied)
    return source_of(tree.sql(dialect), source.schema)


def _read_quoted_text(source: Source, node: exp.Expr) -> Fix | None:
    """To SQLite, "Kyle" is a text if no column has that name."""
    start = node.this.meta.get("start") if isinstance(node, exp.Column) and not node.table else None
    if start is None or source.text[start] != '"' or node.find_ancestor(exp.Order):
        return None
    is_text = isinstance(node, exp.Column) and not source.names.field(node)
    return (lambda copy: copy.replace(exp.Literal.string(node.name))) if is_text else None


def _respell(source: Source, node: exp.Expr) -> Fix | None:
    match node:
        case exp.ToChar() if node.args.get("format") and is_temporal(source, node.this):
            # The format is translated only when the argument is visibly a timestamp.
            return lambda copy: copy.set("this", exp.cast(copy.this, "timestamp"))
        case exp.Anonymous(expressions=[x]) if node.name.upper() in _TO_TIMESTAMP and is_temporal(source, x):
            return lambda copy: copy.replace(exp.cast(copy.expressions[0], "timestamp"))
        case exp.Add() | exp.Sub() if node.right.is_int and is_temporal(source, node.left):
            # DuckDB's DATEADD and DATE_TRUNC return a timestamp, to which a number cannot be added.
            return lambda copy: copy.set("this", exp.cast(copy.this, "date"))
        case exp.Cast() if node.to.this in exp.DataType.TEXT_TYPES and _stays_a_date(source, node.this):
            return lambda copy: copy.set("this", exp.cast(copy.this, "date"))
        case exp.Select() if ordinals := _ordinals_for_all(source, node):
            # DuckDB's GROUP BY ALL does not go with QUALIFY, nor with a window over an aggregate's alias.
            return lambda copy: copy.set(
                "group", exp.Group(expressions=list(map(exp.Literal.number, ordinals)))
            )
        case exp.Values() if not node.alias_column_names and node.expressions:
            names = [exp.to_identifier(f"column{n + 1}") for n in range(len(node.expressions[0].expressions))]
            alias = exp.TableAlias(this=exp.to_identifier(node.alias or "_"), columns=names)
            return lambda copy: copy.set("alias", alias)
        case _:
            return fix_for_postgres(source, node) if source.schema.dialect == "postgres" else None


def _ordinals_for_all(source: Source, select: exp.Select) -> list[int]:
    group = select.args.get("group")
    return key_ordinals(source, select) if group and group.args.get("all") and not select.is_star else []


def _stays_a_date(source: Source, node: exp.Expr) -> bool:
    """Outside Postgres, a date that is truncated or moved by days is a date. In DuckDB it gains a time."""
    if source.schema.dialect == "postgres" or not isinstance(node, (*TRUNCATIONS, exp.DateAdd, exp.DateSub)):
        return False
    fields = source.names.table_fields(node.this)
    is_date = isinstance(node.this, (*TO_DATE, exp.CurrentDate)) or (
        isinstance(node.this, exp.Column) and all(f.column and f.column.family == "date" for f in fields)
    )
    return is_date and node.text("unit").upper() not in ("HOUR", "MINUTE", "SECOND")

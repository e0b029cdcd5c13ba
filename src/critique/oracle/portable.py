"""Respell, in the query's own dialect, what the oracle could not otherwise read or translate.

These need to know columns' types, which sqlglot's translation does not. Critics never see the outcome.
"""

from sqlglot import exp

from critique.errors import LimitError
from critique.sql.clauses import key_ordinals
from critique.sql.dates import is_temporal
from critique.sql.source import Source, source_of

_TO_TIMESTAMP = ("TO_TIMESTAMP", "TO_TIMESTAMP_NTZ", "TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_TZ")
_DEEPEST_VIEW = 20


def without_views(source: Source) -> Source:
    """The query with each view's own query in its place."""
    catalog = source.catalog
    for _ in range(_DEEPEST_VIEW):
        ctes = {cte.alias.lower() for cte in source.tree.find_all(exp.CTE)}
        tree = source.tree.copy() if catalog.views else source.tree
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
    if source.schema.dialect == "duckdb":
        return source
    respell = _read_quoted_text if source.schema.dialect == "sqlite" else _respell
    tree = source.tree.copy()
    pairs = reversed(list(zip(source.tree.walk(), tree.walk(), strict=True)))
    changed = [respell(source, node, copied) for node, copied in pairs]
    return source_of(tree.sql(source.schema.dialect), source.schema) if any(changed) else source


def _read_quoted_text(source: Source, node: exp.Expr, copied: exp.Expr) -> bool:
    """To SQLite, "Kyle" is a text if no column has that name."""
    if not (isinstance(node, exp.Column) and not node.table and "start" in node.this.meta):
        return False
    if (
        source.text[node.this.meta["start"]] != '"'
        or source.names.field(node)
        or node.find_ancestor(exp.Order)
    ):
        return False
    copied.replace(exp.Literal.string(node.name))
    return True


def _respell(source: Source, node: exp.Expr, copied: exp.Expr) -> bool:
    match node:
        case exp.ToChar() if node.args.get("format") and is_temporal(source, node.this):
            # The format is translated only when the argument is visibly a timestamp.
            copied.set("this", exp.cast(copied.this, "timestamp"))
        case exp.Anonymous(expressions=[moment]) if node.name.upper() in _TO_TIMESTAMP and is_temporal(
            source, moment
        ):
            copied.replace(exp.cast(copied.expressions[0], "timestamp"))
        case exp.Add() | exp.Sub() if node.right.is_int and is_temporal(source, node.left):
            # DuckDB's DATEADD and DATE_TRUNC return a timestamp, to which a number cannot be added.
            copied.set("this", exp.cast(copied.this, "date"))
        case exp.Div() if source.schema.dialect == "postgres" and _is_duration(source, node.left):
            # Postgres's division becomes DuckDB's //, which takes no interval.
            inverse = exp.Div(this=exp.Literal.number("1.0"), expression=copied.expression)
            copied.replace(exp.Mul(this=copied.this, expression=exp.Paren(this=inverse)))
        case exp.Select() if ordinals := _ordinals_for_all(source, node):
            # DuckDB's GROUP BY ALL does not go with QUALIFY, nor with a window over an aggregate's alias.
            copied.set("group", exp.Group(expressions=[exp.Literal.number(n) for n in ordinals]))
        case exp.Values() if not node.alias_column_names and node.expressions:
            names = [exp.to_identifier(f"column{n + 1}") for n in range(len(node.expressions[0].expressions))]
            copied.set("alias", exp.TableAlias(this=exp.to_identifier(node.alias or "_"), columns=names))
        case _:
            return False
    return True


def _ordinals_for_all(source: Source, select: exp.Select) -> list[int]:
    group = select.args.get("group")
    return key_ordinals(source, select) if group and group.args.get("all") and not select.is_star else []


def _is_duration(source: Source, node: exp.Expr) -> bool:
    while isinstance(node, exp.Paren | exp.Sum | exp.Avg | exp.Min | exp.Max):
        node = node.this
    if isinstance(node, exp.Sub) and is_temporal(source, node.left) and is_temporal(source, node.right):
        # Two dates are a whole number of days apart.
        return any(
            field.column and field.column.family == "timestamp" for field in source.names.table_fields(node)
        )
    return isinstance(node, exp.Interval)

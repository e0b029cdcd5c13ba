"""Settle everything that a query leaves to the engine, one way and then the other.

A LIMIT that cuts through a tie, ROW_NUMBER over tied rows and ANY_VALUE give results that are not a
function of the data. DuckDB tends to settle them the same way every time, so running a query twice
would not show it. Comparing the two variants does.
"""

from sqlglot import exp

from critique.sql.clauses import group_keys
from critique.sql.source import Source

_POSITIONAL = (exp.RowNumber, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue, exp.Ntile)


def is_ordered(tree: exp.Expr) -> bool:
    return bool(tree.args.get("order")) or (isinstance(tree, exp.Subquery) and is_ordered(tree.this))


def with_ties_broken(source: Source, width: int, descending: bool) -> exp.Expr | None:
    """The query, which has `width` columns, with every tie settled. None if it leaves none open."""
    variant = source.tree.copy()
    for node, copied in list(zip(source.tree.walk(), variant.walk(), strict=True)):
        if isinstance(node, exp.Query) and _order_shows(source, node):
            count = width if _is_outermost(source, node) else len(source.names.outputs(node))
            _extend_order(copied, [exp.Literal.number(i + 1) for i in range(count)], descending)
        elif isinstance(node, exp.Window) and _depends_on_position(node):
            _extend_order(copied, _row_identity(source, node), descending)
        elif isinstance(node, exp.AnyValue):
            copied.replace((exp.Max if descending else exp.Min)(this=copied.this))
    return None if variant == source.tree else variant


def _is_outermost(source: Source, query: exp.Expr) -> bool:
    return query is source.tree or query is source.tree.unnest()


def _order_shows(source: Source, query: exp.Query) -> bool:
    distinct = query.args.get("distinct")
    distinct_on = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    cut = query.args.get("limit") or query.args.get("offset") or distinct_on
    return bool(cut or (query.args.get("order") and _is_outermost(source, query)))


def _depends_on_position(window: exp.Window) -> bool:
    spec = window.args.get("spec")
    function = (
        window.this.this if isinstance(window.this, exp.IgnoreNulls | exp.RespectNulls) else window.this
    )
    by_rows = bool(spec and spec.text("kind").upper() == "ROWS")
    # A named window cannot be given a second ORDER BY.
    return (isinstance(function, _POSITIONAL) or by_rows) and not window.alias


def _row_identity(source: Source, window: exp.Window) -> list[exp.Expr]:
    select = window.find_ancestor(exp.Select)
    if select is None:
        return []
    if select.args.get("group"):
        return [key.copy() for key in group_keys(source, select)]
    fields = source.names.fields(select)
    return [exp.column(field.identifier.copy(), field.source or None) for field in fields if field.name]


def _extend_order(node: exp.Expr, keys: list[exp.Expr], descending: bool) -> None:
    order = node.args.get("order")
    added = [exp.Ordered(this=key, desc=descending, nulls_first=descending) for key in keys]
    if added:
        node.set("order", exp.Order(expressions=[*(order.expressions if order else ()), *added]))

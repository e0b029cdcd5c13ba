"""Make each of a query's open choices, one way and then the other.

An engine tends to make them the same way every time, so running a query twice would not show that it had a
choice. Comparing the two variants does.
"""

from sqlglot import exp

from critique.oracle.choices import INEXACT, is_outermost, user_of
from critique.sql.clauses import group_keys
from critique.sql.source import Source


def with_ties_broken(source: Source, choices: list[exp.Expr], width: int, descending: bool) -> exp.Expr:
    """The query, which has `width` columns, with each of the choices made."""
    variant = source.tree.copy()
    chosen = set(map(id, choices))
    for node, copied in [
        pair for pair in zip(source.tree.walk(), variant.walk(), strict=True) if id(pair[0]) in chosen
    ]:
        if isinstance(node, exp.Query):
            count = width if is_outermost(source, node) else len(source.names.outputs(node))
            _extend_order(copied, [exp.Literal.number(i + 1) for i in range(count)], descending)
            if source.schema.dialect == "sqlite" and not copied.args.get("limit"):
                copied.set("limit", exp.Limit(expression=exp.Literal.number(-1)))  # or it may skip the sort
        elif isinstance(node, exp.Window):
            _extend_order(copied, _row_identity(source, node), descending)
        elif isinstance(node, INEXACT):
            _nudge(copied, descending)
        else:
            _replace_with_extreme(copied, descending)
    return variant


def skipped_rows(variant: exp.Expr) -> exp.Expr | None:
    """The variant with what each OFFSET skips in place of what it keeps.

    The middle one of three tied rows is the same from both ends, but the one before it is not.
    """
    if not variant.find(exp.Offset):
        return None
    variant = variant.copy()
    for offset in list(variant.find_all(exp.Offset)):
        if query := offset.parent:
            query.set("limit", exp.Limit(expression=offset.pop().expression))
    return variant


def _nudge(fraction: exp.Expr, upwards: bool) -> None:
    """Off the half that it may be rounded at; or else onto the exact value that it is a hair away from."""
    is_rounded = isinstance(user_of(fraction), exp.Round | exp.Cast)
    fraction.replace(holder := exp.Paren())
    if is_rounded:
        factor = exp.Literal.number("1.0000000000001e0" if upwards else "0.9999999999999e0")
        holder.set("this", exp.Mul(this=exp.Paren(this=fraction), expression=factor))
    else:
        holder.set("this", exp.Round(this=fraction, decimals=exp.Literal.number(10)))


def _replace_with_extreme(node: exp.Expr, highest: bool) -> None:
    """The highest of the group's values, or the lowest, which is NULL if any is."""
    value = node.this if isinstance(node, exp.AnyValue) else node
    extreme: exp.Expr = (exp.Max if highest else exp.Min)(this=value.copy())
    if not highest:
        extreme = exp.case().when(exp.Count(this=value.copy()).eq(exp.Count(this=exp.Star())), extreme)
    shown = isinstance(node, exp.Column) and isinstance(node.parent, exp.Select)
    node.replace(exp.Alias(this=extreme, alias=node.this.copy()) if shown else extreme)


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
    # NULL counts as the lowest value, as it does in SQLite, so that the two orders mirror each other.
    added = [exp.Ordered(this=key, desc=descending, nulls_first=not descending) for key in keys]
    if added:
        node.set("order", exp.Order(expressions=[*(order.expressions if order else ()), *added]))

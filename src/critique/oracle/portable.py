"""Respell, in the query's own dialect, what is valid there and would be lost in translation.

These need to know columns' types, which sqlglot's translation does not. Critics never see the outcome.
"""

from sqlglot import exp

from critique.sql.clauses import key_ordinals
from critique.sql.dates import is_temporal
from critique.sql.source import Source, source_of

_TO_TIMESTAMP = ("TO_TIMESTAMP", "TO_TIMESTAMP_NTZ", "TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_TZ")


def portable(source: Source) -> Source:
    if source.schema.dialect == "duckdb":
        return source
    tree = source.tree.copy()
    for node, copied in reversed(list(zip(source.tree.walk(), tree.walk(), strict=True))):
        _respell(source, node, copied)
    return source if tree == source.tree else source_of(tree.sql(source.schema.dialect), source.schema)


def _respell(source: Source, node: exp.Expr, copied: exp.Expr) -> None:
    match node:
        case exp.ToChar() if node.args.get("format") and is_temporal(source, node.this):
            # The format is translated only when the argument is visibly a timestamp.
            copied.set("this", exp.cast(copied.this, "timestamp"))
        case exp.Anonymous(expressions=[moment]) if node.name.upper() in _TO_TIMESTAMP:
            if is_temporal(source, moment):
                copied.replace(exp.cast(copied.expressions[0], "timestamp"))
        case exp.Add() | exp.Sub() if node.right.is_int and is_temporal(source, node.left):
            # DuckDB's DATEADD and DATE_TRUNC return a timestamp, to which a number cannot be added.
            copied.set("this", exp.cast(copied.this, "date"))
        case exp.Select() if (group := node.args.get("group")) and group.args.get("all"):
            # DuckDB's GROUP BY ALL does not go with QUALIFY, nor with a window over an aggregate's alias.
            ordinals = key_ordinals(source, node)
            if ordinals and not node.is_star:
                copied.set("group", exp.Group(expressions=[exp.Literal.number(n) for n in ordinals]))
        case exp.Values() if not node.alias_column_names and node.expressions:
            names = [exp.to_identifier(f"column{n + 1}") for n in range(len(node.expressions[0].expressions))]
            copied.set("alias", exp.TableAlias(this=exp.to_identifier(node.alias or "_"), columns=names))

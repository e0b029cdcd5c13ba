"""Join bugs: the wrong key, or the wrong type of join."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from critique.sql.changes import Change, change
from critique.sql.clauses import matched_columns
from critique.sql.names import Field
from critique.sql.source import Source
from critique.sql.spans import Span, token_span


def swap_join_key(source: Source, condition: exp.Expr) -> Iterator[Change]:
    """Match on another key of the same table: `t.EXECUTOR_ID = o.ID` becomes `t.ID = o.ID`."""
    for column in matched_columns(source, condition) or ():
        for key in _other_keys(source, column):
            name = source.spell(key)
            yield change(f"joins on {name} instead of {column.name}", source.replace(column.this, name))


def left_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """Keep the rows that have no match: JOIN becomes LEFT JOIN."""
    if not join.side and join.kind in ("", "INNER") and (join.args.get("on") or join.args.get("using")):
        edit = source.replace(_join_words(source, join), source.keyword("LEFT JOIN"))
        yield change(f"keeps rows with no match in {_joined(join)}: LEFT JOIN for an inner join", edit)


def inner_join(source: Source, join: exp.Join) -> Iterator[Change]:
    """Lose the rows that have no match: an outer join becomes an inner one."""
    if join.side and join.kind in ("", "OUTER") and not join.method:
        spelt_out = any(other.kind == "INNER" for other in source.tree.find_all(exp.Join))
        edit = source.replace(
            _join_words(source, join), source.keyword("INNER JOIN" if spelt_out else "JOIN")
        )
        yield change(
            f"drops rows with no match: an inner join to {_joined(join)} for a {join.side} JOIN", edit
        )


def _other_keys(source: Source, column: exp.Column) -> Iterator[Field]:
    names = source.names
    current, select = names.field(column), column.find_ancestor(exp.Select)
    origin = names.origin(current)
    while select and current not in names.fields(select):  # a correlated column is an outer query's
        select = select.find_ancestor(exp.Select)
    if not (select and current and origin and origin.column):
        return
    for field in names.fields(select):
        other = names.origin(field)
        if field.source != current.source or not (other and other.column) or other.column is origin.column:
            continue
        looks_like_a_key = source.catalog.is_key(other.column) or field.name.rpartition("_")[2] == "id"
        if looks_like_a_key and other.column.family == origin.column.family:
            yield field


def _join_words(source: Source, join: exp.Join) -> Span:
    tokens = source.tokens(join)
    last = next((i for i, token in enumerate(tokens) if token.token_type is TokenType.JOIN), 0)
    return token_span(tokens[0], tokens[last])


def _joined(join: exp.Join) -> str:
    return str(join.this.name or join.this.alias or "the subquery")

"""Lay new text out as the query's author would have."""

from collections.abc import Sequence

from sqlglot import Dialect, exp
from sqlglot.tokenizer_core import Token

from critique.records import Edit
from critique.rewrite.guards import has_only
from critique.sql.source import Source
from critique.sql.spans import Span

_STEP = "    "


def all_tokens(source: Source) -> list[Token]:
    return Dialect.get_or_raise(source.schema.dialect).tokenize(source.text)


def margin(source: Source, position: int) -> str:
    """The white space that starts the line."""
    line = source.text[source.text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def gap_before(source: Source, node: exp.Expr) -> Span:
    start = source.span(node).start
    return Span(len(source.text[:start].rstrip()), start)


def table_span(source: Source, item: exp.Expr) -> Span | None:
    """A table's name with its alias, if the FROM item is no more than that."""
    if not (isinstance(item, exp.Table) and has_only(item, "catalog", "db", "this", "alias")):
        return None
    spans = [source.span(name) for name in item.find_all(exp.Identifier)]
    return Span(min(span.start for span in spans), max(span.end for span in spans))


def bracketed(source: Source, query: exp.Expr, indent: str, text: str = "") -> str:
    """The query (or `text` in its place) in brackets, for a line that starts with `indent`."""
    text, start = text or source.written(query), source.span(query).start
    if "\n" not in source.text.strip() or any("\n" in token.text for token in source.tokens(query)):
        return f"({text})"
    first, *rest = text.split("\n")
    column = start - source.text.rfind("\n", 0, start) - 1
    shift = min([column, *(len(line) - len(line.lstrip()) for line in rest if line.strip())])
    lines = [first, *(line[shift:] for line in rest)]
    return "(\n" + "".join(f"{indent}{_STEP}{line}".rstrip() + "\n" for line in lines) + f"{indent})"


def operands(condition: exp.Expr, kind: type[exp.Connector] = exp.And) -> list[exp.Expr]:
    """The parts of `a AND b AND c`. One in brackets stays whole."""
    if isinstance(condition, kind):
        return [*operands(condition.left, kind), *operands(condition.right, kind)]
    return [condition]


def keep_conditions(source: Source, condition: exp.Expr, kept: Sequence[exp.Expr]) -> Edit:
    """Leave only some of a condition's parts. A WHERE with none left goes."""
    if kept:
        return source.replace(condition, _and(source, condition).join(map(source.written, kept)))
    where = condition.parent
    assert isinstance(where, exp.Where)
    return source.replace(Span(gap_before(source, where).start, source.span(where).end), "")


def as_conjunct(source: Source, condition: exp.Expr) -> str:
    written = source.written(condition)
    return f"({written})" if isinstance(condition, exp.Or) else written


def add_conditions(source: Source, condition: exp.Expr, added: Sequence[str]) -> Edit:
    return source.replace(condition, _and(source, condition).join([as_conjunct(source, condition), *added]))


def add_to_where(source: Source, select: exp.Select, added: Sequence[str]) -> Edit:
    if where := select.args.get("where"):
        return add_conditions(source, where.this, added)
    from_ = select.args["from_"]
    gap = source.written(gap_before(source, from_)) or " "
    between = f"{gap}{_STEP}" if "\n" in gap else " "
    condition = f"{between}{source.keyword('AND')} ".join(added)
    return source.append(
        [from_, *(select.args.get("joins") or ())][-1], f"{gap}{source.keyword('WHERE')} {condition}"
    )


def _and(source: Source, condition: exp.Expr) -> str:
    parts = operands(condition)
    if len(parts) > 1:
        return source.written(source.between(parts[0], parts[1]))
    start = source.span(condition).start
    before = source.text[source.text.rfind("\n", 0, start) + 1 : start].strip().upper()
    indent = margin(source, start)
    gap = {"WHERE": f"\n{indent}{_STEP}", "ON": f"\n{indent}", "": f"\n{indent}"}.get(before, " ")
    return f"{gap}{source.keyword('AND')} "

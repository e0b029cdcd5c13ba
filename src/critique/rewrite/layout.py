"""Lay new text out as the query's author would have."""

from sqlglot import exp

from critique.rewrite.guards import has_only
from critique.sql.editing import INDENT
from critique.sql.source import Source
from critique.sql.spans import Span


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
    return "(\n" + "".join(f"{indent}{INDENT}{line}".rstrip() + "\n" for line in lines) + f"{indent})"

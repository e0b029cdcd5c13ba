"""Edits to conditions: add one, take one out or reverse it, in the coder's layout."""

from collections.abc import Sequence

from sqlglot import exp

from critique.records import Edit
from critique.sql.conditions import negation_of
from critique.sql.editing import (
    INDENT,
    call_name,
    expect,
    gap_before,
    line_break,
    margin,
    remove,
    remove_prefix,
    through,
)
from critique.sql.source import Source
from critique.sql.spans import Span


def operands(condition: exp.Expr, kind: type[exp.Connector] = exp.And) -> list[exp.Expr]:
    """The parts of `a AND b AND c`. One in brackets stays whole."""
    if isinstance(condition, kind):
        return [*operands(condition.left, kind), *operands(condition.right, kind)]
    return [condition]


def as_conjunct(source: Source, condition: exp.Expr) -> str:
    written = source.written(condition)
    return f"({written})" if isinstance(condition, exp.Or) else written


def connected(source: Source, replaced: exp.Expr, word: str, tests: list[str]) -> str:
    """Several tests to stand in the place of one, in brackets if their neighbours need it."""
    text = f" {source.keyword(word)} ".join(tests)
    among_others = isinstance(replaced.parent, exp.And if word == "OR" else exp.Or)
    return f"({text})" if among_others and len(tests) > 1 else text


def add_conditions(source: Source, condition: exp.Expr, added: Sequence[str]) -> Edit:
    return source.replace(
        condition, conjunction(source, condition).join([as_conjunct(source, condition), *added])
    )


def add_to_where(source: Source, select: exp.Select, added: Sequence[str]) -> Edit:
    if where := select.args.get("where"):
        return add_conditions(source, where.this, added)
    from_ = select.args["from_"]
    gap = gap_before(source, from_) or " "
    between = f"{gap}{INDENT}" if "\n" in gap else " "
    condition = f"{between}{source.keyword('AND')} ".join(added)
    return source.append(
        [from_, *(select.args.get("joins") or ())][-1], f"{gap}{source.keyword('WHERE')} {condition}"
    )


def keep_conditions(source: Source, condition: exp.Expr, kept: Sequence[exp.Expr]) -> Edit:
    """Leave only some of a condition's parts. A WHERE with none left goes."""
    if kept:
        return source.replace(condition, conjunction(source, condition).join(map(source.written, kept)))
    return remove_condition(source, condition)


def remove_condition(source: Source, condition: exp.Expr) -> Edit:
    """Take out a condition with its AND or OR, or the only one with its clause."""
    parent = condition.parent
    if not isinstance(parent, exp.Connector):
        keyword = expect(source, source.before(condition), "WHERE", "HAVING", "QUALIFY")
        return remove(source, through(source, keyword, condition))
    other = parent.right if condition is parent.left else parent.left
    if isinstance(parent.parent, exp.Paren) and not isinstance(other, exp.Connector):
        return source.replace(parent.parent, source.written(other))
    if condition is parent.left:
        connective = expect(source, source.after(condition), "AND", "OR")
        return source.replace(Span(source.span(condition).start, source.after(connective).start), "")
    return remove(source, through(source, expect(source, source.before(condition), "AND", "OR"), condition))


def toggle_not(source: Source, test: exp.Expr) -> Edit:
    """Add or take out the NOT of a flag, an EXISTS, or an IN, LIKE, BETWEEN or IS test."""
    negation, word = negation_of(test), source.keyword("NOT")
    if negation and source.word(first := call_name(source, negation)) == "NOT":
        return remove_prefix(source, first)
    if isinstance(test, exp.Column | exp.Exists):
        return source.replace(test, f"{word} {source.written(test)}")
    verb = expect(source, source.after(test.this), "NOT", "IS", "IN", "LIKE", "ILIKE", "BETWEEN")
    if source.word(verb) == "IS":
        verb = source.after(verb)
    if source.word(verb) == "NOT":
        return remove_prefix(source, verb)
    return source.replace(verb, f"{word} {source.written(verb)}")


def conjunction(source: Source, condition: exp.Expr) -> str:
    """The AND, with its spacing, that would add a test to the condition."""
    parts = operands(condition)
    if len(parts) > 1:
        word = source.before(parts[1])
        return f"{line_break(source, word)}{source.written(word)}{line_break(source, parts[1])}"
    start = source.span(condition).start
    before = source.text[source.text.rfind("\n", 0, start) + 1 : start].strip().upper()
    indent = margin(source, start)
    gap = {"WHERE": f"\n{indent}{INDENT}", "ON": f"\n{indent}", "": f"\n{indent}"}.get(before, " ")
    return f"{gap}{source.keyword('AND')} "

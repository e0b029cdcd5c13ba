"""Edits that leave the text tidy: no stray comma, keyword or blank line, and nothing out of style."""

from collections.abc import Sequence

from sqlglot import exp

from critique.records import Edit
from critique.sql.source import Source
from critique.sql.spans import Span, UnlocatableError, token_span
from critique.sql.spelling import in_case_of

INDENT = "    "


def expect(source: Source, token: Span, *keywords: str) -> Span:
    """The token, if it is one of the keywords. Otherwise the coder wrote a form that we do not know."""
    if source.word(token) not in keywords:
        raise UnlocatableError(f"expected {' or '.join(keywords)}")
    return token


def through(source: Source, first: exp.Expr | Span, last: exp.Expr | Span) -> Span:
    return Span(source.span(first).start, source.span(last).end)


def gap_before(source: Source, where: exp.Expr | Span) -> str:
    before = source.text[: source.span(where).start]
    return before[len(before.rstrip()) :]


def margin(source: Source, position: int) -> str:
    """The white space that starts the line."""
    line = source.text[source.text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def line_break(source: Source, where: exp.Expr | Span) -> str:
    """The new line and indent that come before it, or a space if it starts no line."""
    gap = gap_before(source, where)
    return gap if "\n" in gap else " "


def remove(source: Source, where: exp.Expr | Span) -> Edit:
    """Take out the text and the space before it."""
    start, end = source.span(where)
    back = start - len(gap_before(source, where))
    rest = source.text[end:].partition("\n")[0]
    # The rest of the line must not be drawn up into a comment, nor run into the word before.
    if (rest.strip() and any(comment.end == back for comment in source.comments)) or rest[:1].isalnum():
        return source.replace(Span(start, end + len(rest) - len(rest.lstrip())), "")
    return source.replace(Span(back, end), "")


def remove_prefix(source: Source, token: Span) -> Edit:
    """Take out a word such as NOT or DISTINCT, and one of the spaces around it."""
    if source.text[token.end :].startswith(("\n", "\r")):
        return remove(source, token)
    return source.replace(Span(token.start, source.after(token).start), "")


def remove_item(source: Source, items: Sequence[exp.Expr], index: int) -> Edit:
    """Take one of several items out of a list, with its comma."""
    if index == 0:
        comma = expect(source, source.after(items[0]), ",")
        return source.replace(Span(source.span(items[0]).start, source.after(comma).start), "")
    return remove(source, through(source, expect(source, source.before(items[index]), ","), items[index]))


def unwrap(source: Source, whole: exp.Expr, part: exp.Expr) -> Edit:
    """Put a part in the place of the whole, in brackets where it would otherwise bind differently."""
    text = source.written(part)
    binds = isinstance(whole.parent, exp.Binary | exp.Neg) and not isinstance(whole.parent, exp.Predicate)
    cast = isinstance(whole.parent, exp.Cast) and source.word(source.after(whole)) == "::"
    loose = isinstance(part, exp.Binary | exp.Neg | exp.Not)
    return source.replace(whole, f"({text})" if loose and (binds or cast) else text)


def reversed_key(source: Source, key: exp.Ordered) -> Edit:
    """Sort the other way. ASC is spelt out unless the query leaves it unsaid elsewhere."""
    last = token_span(source.tokens(key)[-1])
    direction = source.after(key.this) if last.end > source.span(key.this).end else last
    if source.word(direction) == "ASC":
        return reword(source, direction, "DESC")
    if source.word(direction) != "DESC":
        return source.append(key.this, source.keyword(" DESC"))
    unsaid = any(other.args.get("desc") is None for other in source.tree.find_all(exp.Ordered))
    return remove(source, direction) if unsaid else reword(source, direction, "ASC")


def merged(source: Source, first: Edit, second: Edit) -> list[Edit]:
    """Two edits as one, if no more than a keyword lies between them."""
    between = source.text[first.end : second.start]
    if len(between.split()) > 1:
        return [first, second]
    return [source.replace(Span(first.start, second.end), first.after + between + second.after)]


def reword(source: Source, token: Span, keyword: str) -> Edit:
    return source.replace(token, in_case_of(source.written(token), keyword))


def call_name(source: Source, call: exp.Expr) -> Span:
    return token_span(source.tokens(call)[0])

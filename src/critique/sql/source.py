"""A query's text together with its tree."""

from bisect import bisect_left
from functools import cached_property, lru_cache

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from critique.records import Edit, Schema
from critique.sql.ddl import catalog_of
from critique.sql.names import Field, Names
from critique.sql.parsing import parse_query, syntax_errors
from critique.sql.spans import Span, Spans, UnlocatableError, token_span
from critique.sql.spelling import Spelling


class Source:
    """Shared between callers by `source_of`, so its tree is copied before it is changed."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.text = text
        self.schema = schema
        self.catalog = catalog_of(schema)
        self.tree, self.all_tokens = parse_query(text, schema.dialect)
        self._spans = Spans(text, self.all_tokens, schema.dialect)

    @cached_property
    def names(self) -> Names:
        with syntax_errors():
            return Names(self.tree, self.catalog)

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.text, self.tree, self.names, self.schema.dialect)

    @cached_property
    def comments(self) -> list[Span]:
        """Each stretch between two tokens that is not blank."""
        starts = [0, *(token.end + 1 for token in self.all_tokens)]
        ends = [*(token.start for token in self.all_tokens), len(self.text)]
        return [
            Span(end - len(gap.lstrip()), start + len(gap.rstrip()))
            for start, end in zip(starts, ends, strict=True)
            if (gap := self.text[start:end]).strip()
        ]

    def span(self, where: exp.Expr | Span) -> Span:
        return where if isinstance(where, Span) else self._spans.span(where)

    def tokens(self, node: exp.Expr) -> list[Token]:
        return self._spans.tokens(node)

    def before(self, where: exp.Expr | Span) -> Span:
        """The token that precedes it."""
        return self._token(self._tokens_up_to(self.span(where).start) - 1)

    def after(self, where: exp.Expr | Span) -> Span:
        """The token that follows it."""
        return self._token(self._tokens_up_to(self.span(where).end))

    def word(self, where: Span) -> str:
        """A keyword, however it is cased and spaced."""
        return " ".join(self.written(where).upper().split())

    def between(self, first: exp.Expr, second: exp.Expr) -> Span:
        return Span(self.span(first).end, self.span(second).start)

    def sign(self, operation: exp.Binary) -> Span:
        """The token between two operands."""
        after_left = self.span(operation.left).end
        return token_span(next(token for token in self.tokens(operation) if token.start >= after_left))

    def written(self, where: exp.Expr | Span) -> str:
        """The coder's own characters for a node."""
        start, end = self.span(where)
        return self.text[start:end]

    def replace(self, where: exp.Expr | Span, text: str) -> Edit:
        start, end = self.span(where)
        if isinstance(where, exp.Expr):  # the brackets of `WHERE(a)AND` also keep the words apart
            if _is_word(self.text[start - 1 : start]) and _is_word(text[:1]):
                text = " " + text
            if _is_word(self.text[end : end + 1]) and _is_word(text[-1:]):
                text += " "
        return Edit(start=start, end=end, before=self.text[start:end], after=text)

    def append(self, node: exp.Expr, text: str) -> Edit:
        end = self.span(node).end
        return self.replace(Span(end, end), text)

    def swap(self, first: exp.Expr, second: exp.Expr, between: str | None = None) -> Edit:
        """Exchange two nodes, in one contiguous edit."""
        first, second = sorted((first, second), key=self.span)
        between = self.written(self.between(first, second)) if between is None else between
        whole = Span(self.span(first).start, self.span(second).end)
        return self.replace(whole, self.written(second) + between + self.written(first))

    def keyword(self, words: str) -> str:
        """Upper-case keywords in the coder's letter case, so that an edit does not stand out."""
        return words.lower() if "select" in self.text and "SELECT" not in self.text else words

    def spell(self, field: Field) -> str:
        """The field's name in the coder's letter case and quotes."""
        return self.spelling.field(field)

    def _tokens_up_to(self, position: int) -> int:
        return bisect_left(self.all_tokens, position, key=lambda token: token.start)

    def _token(self, index: int) -> Span:
        if not 0 <= index < len(self.all_tokens):
            raise UnlocatableError("the query has no token there")
        return token_span(self.all_tokens[index])


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


@lru_cache(maxsize=64)
def source_of(text: str, schema: Schema) -> Source:
    return Source(text, schema)

"""A query's text together with its tree."""

from collections import Counter
from functools import cached_property, lru_cache

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from critique.records import Edit, Schema
from critique.sql.ddl import catalog_of
from critique.sql.names import Field, Names
from critique.sql.parsing import parse_query, syntax_errors
from critique.sql.spans import Span, Spans, token_span


class Source:
    """Shared between callers by `source_of`, so its tree is copied before it is changed."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.text = text
        self.schema = schema
        self.catalog = catalog_of(schema)
        self.tree, tokens = parse_query(text, schema.dialect)
        self._spans = Spans(text, tokens, schema.dialect)

    @cached_property
    def names(self) -> Names:
        with syntax_errors():
            return Names(self.tree, self.catalog)

    def span(self, where: exp.Expr | Span) -> Span:
        return where if isinstance(where, Span) else self._spans.span(where)

    def tokens(self, node: exp.Expr) -> list[Token]:
        return self._spans.tokens(node)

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
        """The field's name in the coder's letter case."""
        name = field.identifier.sql(self.schema.dialect)
        if field.identifier.quoted or not field.column:
            return name
        quoted = field.identifier.sql(self.schema.dialect, identify=True).upper()
        return {"lower": name.lower(), "upper": name.upper(), "quoted": quoted}.get(self._column_case, name)

    @cached_property
    def _column_case(self) -> str:
        cases = Counter(
            _case_of(column.this)
            for column in self.tree.find_all(exp.Column)
            if (field := self.names.field(column)) and field.column
        )
        return cases.most_common(1)[0][0] if cases else "mixed"


def _case_of(name: exp.Identifier) -> str:
    if name.name.isupper():
        return "quoted" if name.quoted else "upper"
    return "lower" if name.name.islower() else "mixed"


@lru_cache(maxsize=64)
def source_of(text: str, schema: Schema) -> Source:
    return Source(text, schema)

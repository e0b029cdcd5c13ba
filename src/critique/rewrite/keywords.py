"""Keywords in the other letter case."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sqlglot import Dialect, exp
from sqlglot.tokenizer_core import TokenType

from critique.sql.changes import Change, change
from critique.sql.source import Source
from critique.sql.spans import token_span

_SOFT_KEYWORD = re.compile(r"BY|CURRENT|FOLLOWING|LAST|NULLS|PRECEDING|UNBOUNDED|WITHIN|GROUP")
_BEFORE_A_NAME = (TokenType.DOT, TokenType.COLON)


def change_keyword_case(source: Source, query: exp.Query) -> Iterator[Change]:
    """Capitals become small letters, and back: in the keywords, or in the functions' names too."""
    if query is not source.tree:
        return
    dialect = Dialect.get_or_raise(source.schema.dialect)
    functions = dialect.parser_class.FUNCTIONS.keys() | dialect.parser_class.FUNCTION_PARSERS.keys()
    names = {identifier.meta.get("start") for identifier in query.find_all(exp.Identifier)}
    tokens = source.all_tokens
    names |= {second.start for first, second in pairwise(tokens) if first.token_type in _BEFORE_A_NAME}
    called = {first.start for first, second in pairwise(tokens) if second.token_type is TokenType.L_PAREN}
    recase = str.lower if source.keyword("SELECT").isupper() else str.upper

    keywords, calls = [], []
    for token in tokens:
        written = source.written(token_span(token))
        word = " ".join(written.upper().split())
        if token.start in names or recase(written) == written:
            continue
        if token.start in called and word in functions and word not in ("AND", "OR", "EXISTS", "CASE"):
            calls.append(source.replace(token_span(token), recase(written)))
        elif word in dialect.tokenizer_class.KEYWORDS or _SOFT_KEYWORD.fullmatch(word):
            keywords.append(source.replace(token_span(token), recase(written)))
    yield change("changes the case of keywords and functions", *keywords, *calls)
    # The text of a column with no alias is its name, so there the functions have to stay as they are.
    if any(isinstance(shown, exp.Func) for shown in query.selects):
        yield change("changes the case of keywords", *keywords)

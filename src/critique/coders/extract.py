"""Take the query out of a reply's fences and prose, character for character."""

import re

from critique.errors import LimitError, QueryError
from critique.providers.reasoning import without_reasoning
from critique.sql.parsing import parse_query

_FENCE = re.compile(
    r"(```+|~~~+)(?:[ \t]*[\w+-]*[ \t]*\r?\n|sql\b)?(.*?)(?:\1|\Z)", re.DOTALL | re.IGNORECASE
)
_OPENING = r"\(*(?:SELECT\b|WITH\s+(?:RECURSIVE\s+)?\S+\s*(?:\([^()]*\)\s*)?AS\b)"
# In prose, a query starts a line or follows a colon or a backtick.
_START = re.compile(rf"(?:^|(?<=[:`]))[ \t]*({_OPENING})", re.IGNORECASE | re.MULTILINE)
_CERTAIN_END = re.compile(r"(?<=;)(?=[ \t]*(?:\r?\n|\Z|[A-Z`]))|`|\Z")
_CLAUSE = r"(?:Select|From|Where|Join|Left|Right|Inner|Full|Cross|On|And|Or|Group|Order|Having|Limit|Union)\b"
_PROSE_LINE = re.compile(rf"^(?!{_CLAUSE})(?:[A-Z][a-z]+\b|I |(?:#+ |\*\*|- |\d\. )[A-Z])", re.MULTILINE)
_SENTENCE = re.compile(r"Select [^\r\n]*[.:!?][ \t]*\r?$", re.MULTILINE)
_FROM = re.compile(r"\bFROM\b", re.IGNORECASE)
_MOST_TRIES = 12


def extract_sql(reply: str, dialect: str) -> str | None:
    """The reply's query. One with a syntax error is still the coder's query, and critics should see it.

    Models show the task's query or a draft before their answer, so the last block that parses wins.

    >>> extract_sql("Here it is: SELECT a FROM t; I hope that helps.", "snowflake")
    'SELECT a FROM t;'
    """
    text = without_reasoning(reply)
    blocks = [block for _, body in _FENCE.findall(text) if _START.search(block := body.strip())]
    candidates = blocks[::-1][:_MOST_TRIES] or _in_prose(text)
    # Prose can parse as well: "Select one" is a query.
    candidates = [sql for sql in candidates if _FROM.search(sql)] or blocks[-1:]
    return next((sql for sql in candidates if _parses(sql, dialect)), next(iter(candidates), None))


def _in_prose(text: str) -> list[str]:
    """From where the query starts to each place where it may end, nearest first."""
    start = next(
        (found for found in _START.finditer(text) if not _SENTENCE.match(text, found.start(1))), None
    )
    if start is None:
        return []
    rest = text[start.start(1) :]
    ends = sorted(end.start() for pattern in (_CERTAIN_END, _PROSE_LINE) for end in pattern.finditer(rest))
    return [rest[:end].strip() for end in ends[:_MOST_TRIES] if end]


def _parses(sql: str, dialect: str) -> bool:
    try:
        parse_query(sql, dialect)
    except (QueryError, LimitError):
        return False
    return True

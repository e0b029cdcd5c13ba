"""A statement as tokens, in which a dotted name is one token and so is a pair of brackets."""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from critique.errors import InputError, first_line
from critique.sqlscript import STRINGS, Statement, comment_pattern, quoted_name_pattern

Path = tuple[str, ...]
"""A name, after its qualifiers."""

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


@dataclass(slots=True)
class Token:
    kind: str
    key: str
    """The text in upper case, or the opening bracket."""
    start: int
    end: int
    inside: list["Token"] = field(default_factory=list)


@dataclass(slots=True)
class Cursor:
    """Some of a statement's tokens, and how far they have been read."""

    statement: Statement
    dialect: str
    tokens: list[Token]
    position: int = 0

    def __bool__(self) -> bool:
        return self.position < len(self.tokens)

    @property
    def left(self) -> list[Token]:
        return self.tokens[self.position :]

    @property
    def text(self) -> str:
        """What is left, as it is written."""
        return self.statement.text[self.tokens[self.position].start : self.tokens[-1].end] if self else ""

    @property
    def line(self) -> int:
        offset = self.tokens[min(self.position, len(self.tokens) - 1)].start if self.tokens else 0
        return self.statement.line + self.statement.text.count("\n", 0, offset)

    def over(self, tokens: list[Token]) -> "Cursor":
        return Cursor(self.statement, self.dialect, tokens)

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead].key if self.position + ahead < len(self.tokens) else ""

    def accept(self, *phrases: str) -> bool:
        """Pass the first of the phrases that comes next. In a phrase, `_` is any token."""
        for words in _by_first_word(phrases).get(self.peek(), ()):
            if all((key := self.peek(i)) == word or (key and word == "_") for i, word in enumerate(words)):
                self.position += len(words)
                return True
        return False

    def take(self) -> "Cursor":
        if not self:
            raise self.unreadable()
        self.position += 1
        return self.over([self.tokens[self.position - 1]])

    def until(self, keys: Container[str]) -> "Cursor":
        tokens, start = self.tokens, self.position
        stop = start
        while stop < len(tokens) and tokens[stop].key not in keys:
            stop += 1
        self.position = stop
        return self.over(tokens[start:stop])

    def seek(self, phrase: str) -> bool:
        """Pass the phrase, however far ahead it is. If it is nowhere, stay."""
        start = self.position
        while self:
            if self.accept(phrase):
                return True
            self.position += 1
        self.position = start
        return False

    def brackets(self) -> "Cursor":
        if self.peek() != "(":
            raise self.unreadable()
        return self.over(self.take().tokens[0].inside)

    def split(self) -> list["Cursor"]:
        parts = []
        while self:
            parts.append(self.until({","}))
            self.position += 1
        return [part for part in parts if part]

    def path(self) -> Path:
        if not self or self.tokens[self.position].kind not in ("name", "string"):
            raise self.unreadable()
        if (text := self.take().text).isidentifier():
            return (text,)
        parts = [unquoted(part) for part in _patterns(self.dialect)[1].findall(text)]
        # In BigQuery one pair of backticks can hold a whole path.
        return tuple(".".join(parts).split(".") if self.dialect == "bigquery" else parts)

    def name(self) -> str:
        return self.path()[-1]

    def unreadable(self) -> InputError:
        place = f"near '{first_line(self.text, 40)}'" if self else "at the end of a definition"
        return InputError(f"line {self.line}: syntax error {place}")


@contextmanager
def blaming(place: Cursor) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if str(error).startswith("line "):
            raise
        raise InputError(f"line {place.line}: {error}") from error


def unquoted(text: str) -> str:
    if text[0] == "[":
        return text[1:-1]
    return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "\"'`" else text


def tokenize(statement: Statement, dialect: str) -> Cursor:
    whole = Cursor(statement, dialect, [])
    open_brackets: list[Token] = []
    for found in _patterns(dialect)[0].finditer(statement.text):
        if found.lastgroup == "comment":
            continue
        token = Token(found.lastgroup or "symbol", found[0].upper(), *found.span())
        siblings = open_brackets[-1].inside if open_brackets else whole.tokens
        if open_brackets and token.key == _CLOSERS[open_brackets[-1].key]:
            open_brackets.pop().end = token.end
        elif token.key == ")":
            raise whole.over([token]).unreadable()
        else:
            if token.key in _CLOSERS and (token.key != "<" or _takes_types(siblings, dialect)):
                open_brackets.append(token)
            siblings.append(token)
    if open_brackets:
        last = whole.over(open_brackets[-1:])
        raise InputError(f"line {last.line}: syntax error: {last.text} is never closed")
    return whole


@cache
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, list[list[str]]]:
    index: dict[str, list[list[str]]] = {}
    for words in map(str.split, phrases):
        index.setdefault(words[0], []).append(words)
    return index


def _takes_types(before: list[Token], dialect: str) -> bool:
    return dialect == "bigquery" and bool(before) and before[-1].key in ("ARRAY", "STRUCT", "RANGE")


@cache
def _patterns(dialect: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    word = r"[\w$]++(?>(?:-\w++)*)" if dialect == "bigquery" else r"(?:-(?=\d)|#)?[\w$]++"
    part = rf"{quoted_name_pattern(dialect)}|{word}"
    token = (
        rf"(?P<comment>{comment_pattern(dialect)}|\ufeff)|(?P<string>{STRINGS[dialect]})"
        rf"|(?P<name>(?:{part})(?>(?:\s*+\.++\s*+(?:{part}))*))|(?P<symbol>\S)"
    )
    return re.compile(rf"(?=\S)(?:{token})", re.DOTALL), re.compile(rf"'(?:[^']|'')*'|{part}")

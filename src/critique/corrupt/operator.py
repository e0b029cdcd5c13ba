"""An operator: a rule whose changes are meant as bugs."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from sqlglot import exp

from critique.records import Edit, Effect
from critique.sql.changes import Change, Rule
from critique.sql.conditions import tests_soft_delete
from critique.sql.source import Source
from critique.sql.spans import Span, UnlocatableError
from critique.sql.spelling import words

_MOST_PER_NODE = 8
_FILLERS = {"and", "are", "for", "from", "not", "the", "then", "when", "where", "with"}


@dataclass(frozen=True)
class Operator(Rule):
    effect: Effect | None = None
    """`error` if its mutants can only fail; otherwise the oracle decides."""

    def changes(self, source: Source) -> Iterator[Change]:
        """The likeliest first: each node's best, then each node's second best, and so on.

        Edits to a soft-delete test come last, since nearly every query has one and they are easy to spot.
        """
        quiet: list[Iterator[Change]] = []
        blunt: list[Iterator[Change]] = []
        for node in source.tree.find_all(*self.at, bfs=False):
            (blunt if tests_soft_delete(source, node) else quiet).append(self._changes_at(source, node))
        seen = set()
        for change in chain(_in_turn(quiet), _in_turn(blunt)):
            if change.edits not in seen and not any(_belied(source, edit) for edit in change.edits):
                seen.add(change.edits)
                yield change

    def _changes_at(self, source: Source, node: exp.Expr) -> Iterator[Change]:
        with suppress(UnlocatableError):
            for change in islice(self.propose(source, node), _MOST_PER_NODE):
                if any(edit.before != edit.after for edit in change.edits):
                    yield change


def _in_turn(streams: Iterable[Iterator[Change]]) -> Iterator[Change]:
    waiting = deque(streams)
    while waiting:
        stream = waiting.popleft()
        if change := next(stream, None):
            yield change
            waiting.append(stream)


def _belied(source: Source, edit: Edit) -> bool:
    """Whether a comment beside the edit would give it away, by speaking of what is no longer there."""
    if not source.comments:
        return False
    gone = _terms(edit.before) - _terms(edit.after)
    code = Span(edit.end - len(edit.before.lstrip()), edit.start + len(edit.before.rstrip()))
    starts_line = not source.text[: code.start].rpartition("\n")[2].strip()
    for comment in source.comments:
        trailing = comment.start >= code.end and "\n" not in source.text[code.end : comment.start]
        if trailing or _introduces(source, comment, code):
            orphaned = not edit.after and (starts_line or "\n" in edit.before)
            if orphaned or gone & _terms(source.written(comment)):
                return True
    return False


def _introduces(source: Source, comment: Span, code: Span) -> bool:
    """Whether the comment has the line above the code to itself."""
    alone = re.search(r"(^|\n)[ \t]*(--|/\*|//|#)[^\n]*\Z|\n[^\n]*\*/\Z", source.text[: comment.end])
    return bool(alone) and comment.end <= code.start and source.text.count("\n", comment.end, code.start) <= 1


def _terms(text: str) -> set[str]:
    found = (word for word in words(text) if word.isdigit() or (len(word) > 2 and word not in _FILLERS))
    return {word.removesuffix("s") for word in found}

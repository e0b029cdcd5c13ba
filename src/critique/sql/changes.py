"""Changes to a query: decided on its tree, spliced into its text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sqlglot import exp

from critique.records import Edit
from critique.sql.source import Source


@dataclass(frozen=True)
class Change:
    description: str
    edits: tuple[Edit, ...]


def change(description: str, *edits: Edit) -> Change:
    return Change(" ".join(description.split()), in_order(edits))


@dataclass(frozen=True)
class Rule:
    """A function that proposes changes at one node, and the types of node it is called on."""

    propose: Callable[[Source, Any], Iterable[Change]]
    at: tuple[type[exp.Expr], ...]

    @property
    def name(self) -> str:
        return self.propose.__name__

    def nodes(self, source: Source) -> Iterator[exp.Expr]:
        return source.tree.find_all(*self.at, bfs=False)


def in_order(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    return tuple(sorted(edits, key=lambda edit: (edit.start, edit.end)))


def overlap(edits: Iterable[Edit]) -> bool:
    return any(first.end > second.start for first, second in pairwise(in_order(edits)))


def splice(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits made, and every other character as it was.

    >>> splice("a >= 8", [Edit(start=5, end=6, before="8", after="7")])
    'a >= 7'
    """
    for edit in reversed(in_order(edits)):
        text = text[: edit.start] + edit.after + text[edit.end :]
    return text

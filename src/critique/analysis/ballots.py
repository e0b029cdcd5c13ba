"""Verdicts as columns, so that the standard library's loops do the counting and Python's do not."""

from collections.abc import Hashable, Sequence
from itertools import compress, repeat
from operator import is_not
from typing import Any, NamedTuple

from critique.analysis.rates import Rate, Tally, column_rate, tallies


class Answered(NamedTuple):
    """The rows of `Ballots` in which each of some critics gave a verdict."""

    clusters: Sequence[Hashable]
    items: Sequence[int]
    rejects: list[Sequence[bool]]
    """A column for each of those critics."""


class Ballots(NamedTuple):
    """A row for each item and repeat, so a row holds each critic's n-th verdict on one item."""

    clusters: Sequence[Hashable]
    items: Sequence[int]
    """A number for each item. An item's rows are next to one another, in the order of the repeats."""
    rejects: dict[str, Sequence[bool | None]]

    @property
    def repeated(self) -> bool:
        return len(set(self.items)) < len(self.items)

    def answered_by(self, *critics: str) -> Answered:
        columns: list[Sequence[Any]] = [self.clusters, self.items, *(self.rejects[c] for c in critics)]
        for position in range(2, len(columns)):
            if None in columns[position]:
                given = list(map(is_not, columns[position], repeat(None)))
                columns = [list(compress(column, given)) for column in columns]
        return Answered(columns[0], columns[1], columns[2:])

    def rejection(self, critic: str) -> Rate:
        clusters, _, (rejects,) = self.answered_by(critic)
        return column_rate(clusters, rejects)

    def tallies(self, critic: str) -> dict[Hashable, Tally]:
        """For each cluster, the critic's rejections and verdicts."""
        clusters, _, (rejects,) = self.answered_by(critic)
        return tallies(clusters, rejects)

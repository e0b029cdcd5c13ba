"""Rubric shift: how far the words in the dimensions' names differ between two rubrics."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from math import fsum

from critique.analysis.advice import Shift
from critique.analysis.grouping import grouped
from critique.analysis.rates import effective_size, share_interval
from critique.records import RatedDimension

Rubric = Sequence[RatedDimension]


def word_distance(one: Iterable[str], other: Iterable[str]) -> float | None:
    """The Jaccard distance between the sets of words in two lists of names. None if neither has a word.

    >>> word_distance(["Join keys", "Date window"], ["date_window", "JOIN type"])
    0.4
    """
    a, b = _words(one), _words(other)
    return len(a ^ b) / len(a | b) if a or b else None


def mean_shift(pairs: Iterable[tuple[Hashable, Rubric, Rubric]]) -> Shift | None:
    """Each pair comes with its cluster, such as the question that both answers are to."""
    found = ((key, word_distance((d.name for d in a), (d.name for d in b))) for key, a, b in pairs)
    clusters = grouped((key, distance) for key, distance in found if distance is not None).values()
    if not clusters:
        return None
    count = sum(map(len, clusters))
    mean = fsum(map(fsum, clusters)) / count
    residuals = fsum((fsum(cluster) - mean * len(cluster)) ** 2 for cluster in clusters)
    variance = residuals / sum(len(cluster) ** 2 for cluster in clusters)
    worth = effective_size([(len(cluster), 1) for cluster in clusters])
    return Shift(value=mean, interval=share_interval(mean, worth, variance), pairs=count)


def _words(names: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", " ".join(names)).casefold()))

"""One-word grades, marked as tentative while their interval crosses a threshold."""

from collections.abc import Callable

from critique.analysis.rates import Rate
from critique.records import Frozen

CEILING = 0.95
"""When every critic catches at least this share, the bugs are too easy to rank the critics."""


class Grade(Frozen):
    name: str
    tentative: bool


def quality_grade(accepted: Rate) -> Grade | None:
    """By the share of proven bugs that the critic accepted."""
    return _grade(accepted, lambda share: "GOOD" if share <= 0.2 else "WEAK" if share <= 0.5 else "POOR")


def false_positive_grade(rejected: Rate) -> Grade | None:
    """By the share of correct queries that the critic rejected."""
    return _grade(rejected, lambda share: "CLEAN" if share == 0 else "NOISY")


def _grade(rate: Rate, name: Callable[[float], str]) -> Grade | None:
    if rate.rate is None or rate.interval is None:
        return None
    low, high = rate.interval
    return Grade(name=name(rate.rate), tentative=name(low) != name(high))

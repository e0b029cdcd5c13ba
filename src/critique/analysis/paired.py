"""Compare two sets of verdicts on the same items."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable

from critique.analysis.findings import Difference
from critique.analysis.rates import TAIL, tallied_rate, tallies

Pair = tuple[Hashable, bool, bool]
"""A cluster, and whether the first and the second verdict reject."""


def difference(pairs: Iterable[Pair]) -> Difference | None:
    """How much more often the first rejects than the second."""
    leads = tallies((cluster, first - second) for cluster, first, second in pairs).values()
    # A lead runs from -1 to 1. Moved to run from 0 to 1, it takes a rate's interval.
    moved = tallied_rate((size + lead, 2 * size) for lead, size in leads)
    if moved.interval is None:
        return None
    count = moved.total // 2
    value = (moved.hits - count) / count
    low, high = (2 * end - 1 for end in moved.interval)
    p_value = sign_test([lead for lead, _ in leads])
    significant = p_value < 2 * TAIL
    if significant:  # the test is the sharper of the two, and has excluded the other sign
        low, high = (max(low, 0.0), high) if value > 0 else (low, min(high, 0.0))
    return Difference(
        value=value, interval=(low, high), pairs=count, p_value=p_value, significant=significant
    )


def sign_test(leads: Collection[float]) -> float:
    """The two-sided p-value for clusters' leads being as likely to go one way as the other.

    With one pair to a cluster this is McNemar's exact test. Leads of unequal size count as fewer equal ones.

    >>> sign_test([1, 1, 1, 1, 1, 1, 0]), sign_test([9, 9, 9, 9, 9, 9]), sign_test([0, 0])
    (0.03125, 0.03125, 1.0)
    """
    from scipy.special import betainc

    ordered = sorted(leads)  # so that the order of the reviews cannot move the last digit
    ahead, behind = sum(lead for lead in ordered if lead > 0), -sum(lead for lead in ordered if lead < 0)
    if ahead == behind:
        return 1.0
    scale = (ahead + behind) / sum(lead**2 for lead in ordered)
    losses, wins = sorted([ahead * scale, behind * scale])
    return min(1.0, 2 * float(betainc(wins, losses + 1, 0.5)))


def kappa(pairs: Iterable[Pair]) -> float | None:
    """Cohen's kappa. None if either never varies, when it would be 0 whatever the other did."""
    table = Counter((first, second) for _, first, second in pairs)
    both, neither = table[True, True], table[False, False]
    only_first, only_second = table[True, False], table[False, True]
    first_rejects, first_accepts = both + only_first, neither + only_second
    second_rejects, second_accepts = both + only_second, neither + only_first
    if not (first_rejects and first_accepts and second_rejects and second_accepts):
        return None
    by_chance = first_rejects * second_accepts + second_rejects * first_accepts
    return 2 * (both * neither - only_first * only_second) / by_chance

"""Compare two sets of verdicts on the same items."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from itertools import compress

from critique.analysis.findings import Difference
from critique.analysis.rates import TAIL, tallied_rate

_FEW = 14


def leads(clusters: Sequence[Hashable], first: Sequence[bool], second: Sequence[bool]) -> dict[Hashable, int]:
    """For each cluster, how many more of the first verdicts reject than of the second."""
    ahead, behind = Counter(compress(clusters, first)), Counter(compress(clusters, second))
    return {cluster: ahead.get(cluster, 0) - behind.get(cluster, 0) for cluster in dict.fromkeys(clusters)}


def difference(
    clusters: Sequence[Hashable], first: Sequence[bool], second: Sequence[bool]
) -> Difference | None:
    """How much more often the first rejects than the second."""
    lead = leads(clusters, first, second)
    # A lead runs from -1 to 1. Moved to run from 0 to 1, it takes a rate's interval.
    moved = tallied_rate((size + lead[cluster], 2 * size) for cluster, size in Counter(clusters).items())
    if moved.interval is None:
        return None
    count = moved.total // 2
    value = (moved.hits - count) / count
    low, high = (2 * end - 1 for end in moved.interval)
    p_value = sign_test(lead.values())
    significant = p_value < 2 * TAIL
    if significant:  # the test is the sharper of the two, and has excluded the other sign
        low, high = (max(low, 0.0), high) if value > 0 else (low, min(high, 0.0))
    return Difference(
        value=value, interval=(low, high), pairs=count, p_value=p_value, significant=significant
    )


def sign_test(by_cluster: Collection[float]) -> float:
    """The two-sided p-value for clusters' leads being as likely to go one way as the other.

    With one pair to a cluster this is McNemar's exact test. A few leads are tried with every choice of
    signs; many of unequal size count as fewer equal ones.

    >>> sign_test([1, 1, 1, 1, 1, 1, 0]), sign_test([9, 2, 5, 1, 1, 3]), sign_test([0, 0])
    (0.03125, 0.03125, 1.0)
    """
    from scipy.special import betainc

    ordered = sorted(filter(None, by_cluster))  # so that the order of the reviews cannot move the last digit
    ahead, behind = sum(lead for lead in ordered if lead > 0), -sum(lead for lead in ordered if lead < 0)
    if ahead == behind:
        return 1.0
    if len(ordered) <= _FEW:
        sums = [0.0]
        for lead in ordered:
            sums = [total + signed for total in sums for signed in (lead, -lead)]
        return sum(abs(total) >= abs(ahead - behind) * (1 - 1e-9) for total in sums) / len(sums)
    scale = (ahead + behind) / sum(lead**2 for lead in ordered)
    losses, wins = sorted([ahead * scale, behind * scale])
    return min(1.0, 2 * float(betainc(wins, losses + 1, 0.5)))

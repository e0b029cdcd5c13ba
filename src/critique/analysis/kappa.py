"""Cohen's kappa, between two critics or between a judge and people."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations, product
from operator import ne


def kappa(table: Mapping[tuple[int, int], float], distance: Callable[[int, int], float] = ne) -> float | None:
    """From how often each pair of grades was given, and how far apart two grades are.

    None if either side never varies, when it would be 0 whatever the other did.
    """
    first: dict[int, float] = defaultdict(float)
    second: dict[int, float] = defaultdict(float)
    for (a, b), count in table.items():
        first[a] += count
        second[b] += count
    if not all(any(distance(a, b) for a, b in combinations(side, 2)) for side in (first, second)):
        return None
    by_chance = sum(first[a] * second[b] * distance(a, b) for a, b in product(first, second))
    observed = sum(count * distance(*pair) for pair, count in table.items()) * sum(table.values())
    return (by_chance - observed) / by_chance

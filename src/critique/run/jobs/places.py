"""A run's work comes in places: a query, or a given item, with its reviews. A shard takes some of them."""

from collections.abc import Iterable, Iterator

from critique.records import GROUND_TRUTH, LABELLED, Header, Place


def planned_places(header: Header) -> Iterator[Place]:
    for case in header.cases:
        counts = {coder.name: header.iterations for coder in header.coders if case.reference}
        counts |= {GROUND_TRUTH: case.ground_truth * (1 + header.rewrites), LABELLED: len(case.queries)}
        for coder, count in counts.items():
            yield from ((case.name, coder, iteration) for iteration in range(count))


def shard_of(places: Iterable[Place], shard: tuple[int, int] | None) -> set[Place]:
    """They are dealt like cards, coder by coder, so each shard gets an even share of every coder's.

    >>> sorted(shard_of([("case", "gpt", n) for n in range(5)], (2, 3)))
    [('case', 'gpt', 1), ('case', 'gpt', 4)]
    """
    if shard is None:
        return set(places)
    number, count = shard
    return set(sorted(set(places), key=lambda place: (place[1], place))[number - 1 :: count])

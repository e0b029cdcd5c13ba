"""A run's work comes in places: a query, or a given item, with its reviews. A shard takes some of them."""

from collections.abc import Iterable, Iterator

from critique.records import GROUND_TRUTH, LABELLED, Case, Header, Place, Run


def planned_places(header: Header) -> Iterator[Place]:
    for case in header.cases:
        counts = {coder.name: header.iterations for coder in header.coders if case.reference}
        counts[GROUND_TRUTH] = 1 + header.rewrites if case.ground_truth else 0
        counts[LABELLED] = len(case.queries)
        for coder, count in counts.items():
            yield from ((case.name, coder, iteration) for iteration in range(count))


def stored_places(runs: Iterable[Run]) -> Iterator[Place]:
    """Those of the runs that `--from` takes its items from. A place may come more than once."""
    for run in runs:
        yield from (query.place for query in run.queries)
        yield from (item.place for item in run.items)


def by_schema(cases: Iterable[Case]) -> list[Case]:
    """A worker keeps only a few schemas loaded, so the cases of one go together."""
    return sorted(cases, key=lambda case: case.schema.name)


def shard_of(places: Iterable[Place], shard: tuple[int, int] | None) -> set[Place]:
    """They are dealt like cards, coder by coder, so each shard gets an even share of every coder's.

    >>> sorted(shard_of([("case", "gpt", n) for n in range(5)], (2, 3)))
    [('case', 'gpt', 1), ('case', 'gpt', 4)]
    """
    if shard is None:
        return set(places)
    number, count = shard
    return set(sorted(set(places), key=lambda place: (place[1], place))[number - 1 :: count])

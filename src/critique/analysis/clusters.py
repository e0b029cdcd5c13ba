"""Which items are not independent of one another."""

from collections.abc import Hashable

from critique.records import GROUND_TRUTH, REWRITE, Run

_FROM_THE_REFERENCE = (GROUND_TRUTH, REWRITE)


def clusters(run: Run) -> dict[str, Hashable]:
    """For each item's id, its cluster: one query, with its mutants, rewrites and identical texts."""
    references = {case.name: case.reference for case in run.header.cases}
    parents: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while parents.setdefault(key, key) != key:
            key = parents[key]
        return key

    for item in run.items:
        kin = [item.sql, item.original, *[references[item.testcase]] * (item.coder in _FROM_THE_REFERENCE)]
        for text in kin:
            parents[root(item.id)] = root((item.testcase, *text.rstrip("; \t\r\n").split()))
    return {item.id: root(item.id) for item in run.items}

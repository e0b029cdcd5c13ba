"""Which items are not independent of one another."""

from collections.abc import Hashable

from critique.records import GROUND_TRUTH, LABELLED, REWRITE, Run

_ONE_TO_A_CASE = (GROUND_TRUTH, REWRITE, LABELLED)


def clusters(run: Run) -> dict[str, Hashable]:
    """For each item's id, its cluster: one query, with its mutants, rewrites and identical texts.

    Texts are matched across the cases of a schema, because data sets ask for one query in several wordings.
    """
    cases = {case.name: case for case in run.header.cases}
    parents: dict[Hashable, Hashable] = {}  # SciPy has this, but its import would cost every run 0.1 s

    def root(key: Hashable) -> Hashable:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]  # keeps the chains short
            key = parent
        return key

    for item in run.items:
        case, shared = cases[item.testcase], item.coder in _ONE_TO_A_CASE
        texts = filter(None, [item.sql, item.original, case.reference if shared else None])
        kin: list[Hashable] = [(case.schema_name, _fingerprint(text)) for text in texts]
        if shared:
            kin.append((case.name,))
        for key in kin:
            parents[root(item.id)] = root(key)
    numbers: dict[Hashable, int] = {}  # far quicker to look up than the texts
    return {item.id: numbers.setdefault(root(item.id), len(numbers)) for item in run.items}


def _fingerprint(text: str) -> int:
    """The same for texts that differ only in white space. Copies of a large run's texts would be large."""
    return hash(text.encode(errors="replace").translate(None, b" \t\r\n").rstrip(b";"))

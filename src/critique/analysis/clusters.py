"""Which items are not independent of one another."""

from collections.abc import Hashable

from critique.records import GROUND_TRUTH, LABELLED, REWRITE, Run

_ONE_TO_A_CASE = (GROUND_TRUTH, REWRITE, LABELLED)


def clusters(run: Run) -> dict[str, Hashable]:
    """For each item's id, its cluster: one query, with its mutants, rewrites and identical texts.

    Texts are matched across the cases of a schema, because data sets ask for one query in several wordings.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    cases = {case.name: case for case in run.header.cases}
    firsts: dict[Hashable, int] = {}
    items, relatives = [], []
    for number, item in enumerate(run.items):
        case, shared = cases[item.testcase], item.coder in _ONE_TO_A_CASE
        texts = filter(None, [item.sql, item.original, *[case.reference] * shared])
        kin: list[Hashable] = [(case.schema_name, _fingerprint(text)) for text in texts]
        for key in [item.id, *kin, *[(case.name,)] * shared]:
            items.append(number)
            relatives.append(firsts.setdefault(key, number))
    links = coo_array(([True] * len(items), (items, relatives)), shape=(len(run.items),) * 2)
    _, labels = connected_components(links, directed=False)
    return dict(zip((item.id for item in run.items), labels.tolist(), strict=True))


def _fingerprint(text: str) -> int:
    """The same for texts that differ only in white space. Copies of a large run's texts would be large."""
    return hash(text.encode(errors="replace").translate(None, b" \t\r\n").rstrip(b";"))

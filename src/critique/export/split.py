"""A seeded split into train and test that keeps kin together."""

from collections import Counter
from collections.abc import Hashable, Iterable

from critique.errors import InputError
from critique.export.examples import Example, Selection
from critique.seeds import digest


def split(selection: Selection, share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """The test side gets whole groups, in a seeded order, wherever that brings it closer to its share."""
    examples = selection.examples
    if not examples:
        return [], []
    groups = _groups({example.question for example in examples}, selection.ties)
    sizes = Counter(groups[example.question] for example in examples)
    if len(sizes) < 2:
        raise InputError(
            "cannot split: all the records are about one task, or about tasks that share an answer, "
            "and those stay together. Add other tasks, or export with no split"
        )
    order = sorted(sizes, key=lambda group: digest(seed, group))
    held_out: set[str] = set()
    missing = share * len(examples)
    for group in order:
        if sizes[group] < 2 * missing and len(held_out) < len(order) - 1:
            held_out.add(group)
            missing -= sizes[group]
    held_out = held_out or {min(order, key=sizes.__getitem__)}
    train = [example for example in examples if groups[example.question] not in held_out]
    return train, [example for example in examples if groups[example.question] in held_out]


def _groups(questions: set[str], ties: Iterable[tuple[str, Hashable]]) -> dict[str, str]:
    """For each question, the least of its kin: a name that the input's order cannot change."""
    from scipy.cluster.hierarchy import DisjointSet

    kin = DisjointSet(questions)
    first: dict[Hashable, str] = {}
    for question, mark in ties:
        kin.add(question)
        kin.merge(question, first.setdefault(mark, question))
    names: dict[str, str] = {}
    for group in kin.subsets():
        names |= dict.fromkeys(group, min(group))
    return names

"""Which grade is better than which, and which pass: by --order and --pass, or by their usual meaning."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

from critique.calibration.words import LEVELS, PASS, SPELLINGS, SYNONYMS
from critique.errors import InputError
from critique.tables import as_id, fold

Basis = Literal["numbers", "common words", "--order", "passing"]
_HYPHEN = re.compile(r"(?<=[a-z])-(?=[a-z])")


@dataclass(frozen=True)
class Order:
    """Each is by a grade's `key`."""

    names: dict[str, str]
    levels: dict[str, float]
    """Higher is better, and the worst is 0."""
    is_turned: bool = False
    """It is a comma list that was taken to run from worst to best."""


def key(grade: str) -> str:
    """What all spellings of a grade have in common.

    >>> key(" Partly  CORRECT"), key("partially-correct"), key("4,0")
    ('partly correct', 'partly correct', '4')
    """
    text = _HYPHEN.sub(" ", fold(as_id(grade)))
    return SPELLINGS.get(text, text)


def read_order(text: str) -> Order:
    """A comma list is best first, unless its numbers or common words show that it runs the other way.

    >>> read_order("A > B = C").levels
    {'a': 1, 'b': 0, 'c': 0}
    >>> read_order("wrong, so-so, right").levels
    {'right': 2, 'so so': 1, 'wrong': 0}
    >>> read_order("1 > 2 > 10").levels
    {'1': 9.0, '2': 8.0, '10': 0.0}
    """
    if "<" in text and ">" in text:
        raise InputError("--order takes '>' or '<' between grades, not both")
    mark = next((mark for mark in "<>" if mark in text), ",")
    tiers = [[name.strip() for name in tier.split("=")] for tier in text.split(mark)]
    names = {key(name): name for tier in tiers for name in tier}
    if "" in names or len(names) < max(2, sum(map(len, tiers))):
        raise InputError(f"--order takes two or more grades, each once, as in 'A,B,C'; not '{text}'")
    numbers = {name: float(name) for name in names if re.fullmatch(r"-?\d+(\.\d+)?", name)}
    worth = (
        numbers
        if len(numbers) == len(names)
        else {n: LEVELS[n] for n in names.keys() & LEVELS - numbers.keys()}
    )
    known = [worth[name] for name in names if name in worth]
    rises = sum((a < b) - (a > b) for a, b in combinations(known, 2)) > 0
    is_turned = mark == "," and rises
    if mark == "<" or is_turned:
        tiers.reverse()
    levels: dict[str, float] = {
        key(name): len(tiers) - 1 - n for n, tier in enumerate(tiers) for name in tier
    }
    if worth is numbers and len(tiers) == len(names) and known in (sorted(known), sorted(known)[::-1]):
        levels = {name: abs(numbers[name] - numbers[key(tiers[-1][0])]) for name in levels}
    return Order(names, levels, is_turned)


def with_peers(order: Order, given: Mapping[str, str]) -> Order:
    """A common word that is not listed, such as `correctly refused`, ties with a listed one of its level."""
    names, levels = dict(order.names), dict(order.levels)
    for grade, name in given.items():
        if grade not in names and grade in LEVELS.keys() - SYNONYMS.keys():
            peers = [level for other, level in order.levels.items() if LEVELS.get(other) == LEVELS[grade]]
            if len(peers) == 1:
                names[grade], levels[grade] = name, peers[0]
    return Order(names, levels, order.is_turned)


def order_notes(order: Order) -> Iterator[str]:
    """Where a list of all the grades may not have been meant as it was read."""
    if order.is_turned:
        as_given = " > ".join(order.names.values())
        yield f"--order is read from worst to best. For the reverse, write '{as_given}'."
    words = [grade for grade in order.levels if grade in LEVELS and not grade.isdigit()]
    for a, b in product(words, words):
        if LEVELS[a] < PASS <= LEVELS[b] and order.levels[a] > order.levels[b]:
            yield (
                f"--order puts '{order.names[a]}' above '{order.names[b]}', against their usual meaning. "
                "For a tie, write 'A = B > C'."
            )
            return


def ranked(
    names: dict[str, str], order: Order | None, passing: Sequence[str]
) -> tuple[Basis | None, dict[str, float], float | None]:
    """What orders these grades, the level of each, and the lowest level that passes."""
    synonyms = [SYNONYMS[grade] for grade in names if grade in SYNONYMS]
    common = names.keys() <= LEVELS.keys() and len(set(synonyms)) == len(synonyms)
    passes = list(map(key, passing))
    # If `no` passes, the question was whether there is a fault.
    usual = common and not order and 0 not in map(LEVELS.get, passes)
    for text in passing:
        if key(text) not in (LEVELS if usual else order.levels if order else names):
            raise InputError(f"--pass names '{text}', but the grades are {', '.join(names.values())}")
    if usual:
        return "common words", {g: LEVELS[g] for g in names}, min((LEVELS[g] for g in passes), default=PASS)
    if order and any(order.levels.values()):
        levels = {grade: order.levels[grade] for grade in names}
        line = min((order.levels[grade] for grade in passes), default=_usual_line(levels, common))
        if line == 0:
            raise InputError("--pass names the worst grade in --order, which lists the best first")
        return "--order", levels, line
    return "passing" if passes else None, {grade: grade in passes for grade in names}, 1 if passes else None


def _usual_line(levels: dict[str, float], common: bool) -> float | None:
    """The better of two levels passes, and so do the common words for that, if they stand above the rest."""
    good = {grade for grade in levels if common and LEVELS[grade] >= PASS}
    line = min((levels[grade] for grade in good), default=0)
    if line and good == {grade for grade, level in levels.items() if level >= line}:
        return line
    return max(levels.values()) if len(set(levels.values())) == 2 else None

"""Settle which grades some columns of words hold, and tell a typing mistake from a rare grade."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from critique.calibration.columns import Column
from critique.calibration.joining import quoted
from critique.calibration.order import Order, key
from critique.calibration.words import BLANKS, DEGREES, LEVELS, REFUSALS, SYNONYMS
from critique.errors import InputError

MOST_GRADES = 50
_RARE = 3
_LIST_ALL = "list all the grades in --order"


@dataclass(frozen=True)
class Vocabulary:
    names: dict[str, str]
    """For each grade's key, how it is shown."""
    keys: dict[str, str]
    """For each text in the columns that is not a blank, its grade's key."""
    notes: list[str]


def shared_words(columns: Sequence[Column]) -> dict[str, str]:
    """By key, those that every column has, and that are therefore no typing mistakes."""
    first, *others = ({key(text): text for text in dict.fromkeys(column.texts)} for column in columns)
    return {grade: text for grade, text in first.items() if all(grade in other for other in others)}


def vocabulary(human: Column | None, judges: Sequence[Column], order: Order | None) -> Vocabulary:
    names = dict(order.names) if order else {}
    keys: dict[str, str] = {}
    notes: dict[str, None] = {}
    counts: list[Counter[str]] = []
    pairs: dict[str, str] = {}
    columns = [*judges, *filter(None, [human])]  # a judge keeps to one spelling, which people may not
    for column in columns:
        earlier, given, own = list(names), Counter[str](), set(map(key, set(column.texts)))
        if own.isdisjoint(map(key, keys)):
            pairs |= _counterparts(own, set(keys.values()), order)
        for text, count in Counter(column.texts).most_common():
            if (grade := key(text)) in BLANKS and grade not in names:
                continue
            if same := pairs.get(grade) or (grade not in names and _synonym(grade, earlier, column)):
                if _is_a_step(grade, own) and (same in own or len(earlier) > 2):
                    raise _unknown_grade(column, text, {}, _LIST_ALL)
                notes[f"{quoted(text)} is read as {quoted(names[same])}."] = None
                grade = same
            elif grade not in names and order:
                raise _unknown_grade(column, text, names, "add it to --order")
            names.setdefault(grade, " ".join(text.split()))
            keys[text] = grade
            given[grade] += count
            if len(given) > MOST_GRADES:
                raise InputError(
                    f"'{column.name}' in {column.table.source} has more than {MOST_GRADES} different "
                    "values, which are not numbers; is it the right column?"
                )
        counts.append(given)
    replaced = pairs.keys() - keys.values()
    found = Vocabulary({g: name for g, name in names.items() if g not in replaced}, keys, list(notes))
    if human and (not order or len(set(order.levels.values())) < len(order.levels)):
        _require_overlap(found, columns, counts)
    return _checked(found, columns, counts) if human and judges and not order else found


def _counterparts(own: set[str], others: set[str], order: Order | None) -> dict[str, str]:
    """Between two vocabularies, such as safe or unsafe and pass or fail: the only word of a level in each."""
    levels: Mapping[str, float] = order.levels if order else {g: LEVELS[g] for g in LEVELS.keys() - REFUSALS}
    if not any(levels.values()):
        return {}
    tiers = [{grade for grade in levels if levels[grade] == level} for level in set(levels.values())]
    sides = [(tier & (own - others), tier & others) for tier in tiers]
    return {mine.pop(): theirs.pop() for mine, theirs in sides if len(mine) == len(theirs) == 1}


def _require_overlap(found: Vocabulary, columns: Sequence[Column], counts: Sequence[Counter[str]]) -> None:
    """Or else agreement would be 0 for want of a translation. People's column is the last."""
    for column, given in zip(columns, counts, strict=True):
        if min(len(given), len(counts[-1])) > 1 and given.keys().isdisjoint(counts[-1]):
            people, judge = (quoted(", ".join(map(found.names.__getitem__, g))) for g in (counts[-1], given))
            raise InputError(
                f"{columns[-1].table.source}: '{columns[-1].name}' has {people}, and '{column.name}' has "
                f"{judge}: no grade in common. Pair them in --order, as in 'oui = pass > non = fail'"
            )


def _checked(found: Vocabulary, columns: Sequence[Column], counts: Sequence[Counter[str]]) -> Vocabulary:
    """An uncommon word that only one side gave is refused or pointed out. People's column is the last."""
    judges, people = sum(counts[:-1], Counter[str]()), counts[-1]
    for column, given in reversed(list(zip(columns, counts, strict=True))):
        if "+" in found.names and "-" in column.texts:  # which would pass for a blank
            raise _unknown_grade(column, "-", {}, _LIST_ALL)
        for grade in _mistakes(column, given, judges, people):
            text = next(text for text in column.texts if found.keys.get(text) == grade)
            others = {other: name for other, name in found.names.items() if other != grade}
            raise _unknown_grade(column, text, others, _LIST_ALL)
    lone = [
        f"Only {'people' if grade in people else 'the judge'} gave {quoted(found.names[grade])}, "
        "which counts as a grade of its own."
        for grade in sorted((judges.keys() ^ people.keys()) - SYNONYMS.keys() - REFUSALS)
    ]
    return replace(found, notes=[*found.notes, *lone])


def _unknown_grade(column: Column, text: str, names: dict[str, str], remedy: str) -> InputError:
    close = get_close_matches(key(text), names, 1)
    guess = f"did you mean {quoted(names[close[0]])}? If not," if close else "if it is no mistake,"
    where, advice = column.where(column.texts.index(text)), f"{guess} {remedy}, or leave it blank"
    return InputError(f"{where}: unknown grade {quoted(text)} in '{column.name}'; {advice}")


def _synonym(grade: str, grades: Sequence[str], column: Column) -> str | None:
    """1 and 0 stand for pass and fail only in a column of numbers, and not on a longer scale."""
    digits = {other for other in grades if other.isdigit()}
    if grade not in SYNONYMS or (grade.isdigit() and not column.is_numeric) or digits - SYNONYMS.keys():
        return None
    same = [other for other in grades if SYNONYMS.get(other) == SYNONYMS[grade]]
    return same[0] if len(same) == 1 else None


def _is_a_step(grade: str, column: set[str]) -> bool:
    """Beside `good`, `ok` may be a step down, and not another word for it."""
    alike = {other for other in column & SYNONYMS.keys() if SYNONYMS[other] == SYNONYMS.get(grade)}
    return len(alike) > 1 and not alike.isdisjoint(DEGREES)


def _mistakes(column: Column, given: Counter[str], judges: Counter[str], people: Counter[str]) -> list[str]:
    """Uncommon words that only one side gave, and that are rare, alone among common ones or like another."""
    both, every = judges.keys() & people.keys(), judges + people
    return [
        grade
        for grade in given
        if grade not in both
        and (grade not in LEVELS or (grade.isdigit() and not column.is_numeric))
        and (
            every[grade] < _RARE
            or both <= LEVELS.keys()
            or get_close_matches(grade, [other for other in both if every[other] > 4 * every[grade]], 1, 0.8)
        )
    ]

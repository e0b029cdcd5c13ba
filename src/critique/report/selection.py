"""Pick stories, and the reviews in them, by what a user asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from critique.errors import InputError
from critique.phrases import first_few
from critique.report.story import OUTCOMES, Story

_MOST_LISTED = 12


@dataclass(frozen=True)
class Filters:
    """Each has names, globs or comma lists of them. One that is empty lets everything through."""

    cases: Sequence[str] = ()
    critics: Sequence[str] = ()
    kinds: Sequence[str] = ()
    outcomes: Sequence[str] = ()


def selected(stories: Sequence[Story], filters: Filters) -> list[Story]:
    """Each with only the reviews that pass. A name that the run lacks is refused, as a likely slip."""
    cases = _named("case", filters.cases, (story.item.testcase for story in stories))
    critics = _named(
        "critic", filters.critics, (o.review.critic for story in stories for o in story.opinions)
    )
    kinds = _named("kind of bug", filters.kinds, (name for story in stories for name in _bug_names(story)))
    spelt = [name.lower().replace("-", " ").replace("_", " ") for name in filters.outcomes]
    outcomes = _named("outcome", spelt, OUTCOMES)
    narrowed = (
        replace(
            s, opinions=tuple(o for o in s.opinions if o.review.critic in critics and o.outcome in outcomes)
        )
        for s in stories
        if s.item.testcase in cases and (not filters.kinds or kinds & set(_bug_names(s)))
    )
    return [story for story in narrowed if story.opinions or not (filters.critics or filters.outcomes)]


def one_story(stories: Sequence[Story], start: str, filters: Filters) -> Story:
    """That of the only item whose id starts so."""
    found = [story.item.id for story in stories if story.item.id.lower().startswith(start.strip().lower())]
    ids = [start] if start in found else found
    if not ids:
        raise InputError(f"no item's id starts with '{start}'; `--outcome any` with no item lists them all")
    if len(ids) > 1:
        raise InputError(f"'{start}' starts the ids of several items: {first_few(ids, _MOST_LISTED)}")
    if story := next((story for story in selected(stories, filters) if story.item.id == ids[0]), None):
        return story
    raise InputError(f"the filters leave nothing of item {ids[0]}")


def _bug_names(story: Story) -> tuple[str, ...]:
    bug = story.item.corruption
    return (bug.kind, bug.operator) if bug else ()


def _named(noun: str, given: Sequence[str], present: Iterable[str]) -> set[str]:
    known = list(dict.fromkeys(present))
    chosen = set() if given else set(known)
    lists = ([text] if text in known else text.split(",") for text in given)  # a name may hold a comma
    for pattern in (part.strip() for parts in lists for part in parts):
        glob = "*" if pattern in ("all", "any") else pattern
        matches = [pattern] if pattern in known else [name for name in known if fnmatchcase(name, glob)]
        if not matches:
            others = first_few(known, _MOST_LISTED) or "none"
            raise InputError(f"no {noun} here is called '{pattern}'; there is {others}")
        chosen.update(matches)
    return chosen

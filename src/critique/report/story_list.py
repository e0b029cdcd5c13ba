"""Stories as a list with a line for each item and critic, and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from critique.phrases import counted
from critique.report.story import OUTCOMES, Opinion, Story
from critique.report.text import as_printed, one_line

_SHORT_ID = 8
_HEADERS = "item", "outcome", "reviews", "critic", "bug", "case"


def id_length(stories: Sequence[Story]) -> int | None:
    """How much of an id tells these items apart. None is all of it."""
    return _SHORT_ID if len({story.item.id[:_SHORT_ID] for story in stories}) == len(stories) else None


def story_list(found: Sequence[Story], everything: Sequence[Story]) -> str:
    """Plain text whose lines are never folded, so that it can be searched, however many there are."""
    reviews = Counter((s.item.id, o.review.critic) for s in everything for o in s.opinions)
    length = id_length(everything)
    rows = [_HEADERS, *(row for story in found for row in _rows(story, reviews, length))]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
    outcomes = Counter(opinion.outcome for story in found for opinion in story.opinions)
    tally = ", ".join(f"{outcomes[name]:,} {name}" for name in OUTCOMES if outcomes[name])
    total = f"{counted(outcomes.total(), 'review')} of {counted(len(found), 'item')}: {tally}."
    return "\n".join([*lines, "", total, ""])


def _rows(story: Story, reviews: Counter[tuple[str, str]], length: int | None) -> Iterator[tuple[str, ...]]:
    item = story.item
    bug = item.corruption.operator if item.corruption else "-"
    for (critic, outcome), count in Counter((o.review.critic, o.outcome) for o in story.opinions).items():
        cells = (
            item.id[:length],
            outcome,
            f"{count} of {reviews[item.id, critic]}",
            critic,
            bug,
            item.testcase,
        )
        yield tuple(as_printed(one_line(cell)) for cell in cells)


def list_entry(story: Story) -> dict[str, object]:
    item = story.item
    return {
        "id": item.id,
        "testcase": item.testcase,
        "coder": item.coder,
        "iteration": item.iteration,
        "label": item.label,
        "kind": story.kind,
        "operator": item.corruption and item.corruption.operator,
        "reviews": list(map(_review_entry, story.opinions)),
    }


def story_json(story: Story) -> dict[str, object]:
    """All that the list has, and the rest."""
    item = story.item.model_dump(mode="json", exclude={"type"})
    reviews = [_review_entry(opinion) | _details(opinion) for opinion in story.opinions]
    return list_entry(story) | item | {"task": story.task or None, "reviews": reviews}


def _review_entry(opinion: Opinion) -> dict[str, object]:
    fields = opinion.review.model_dump(include={"critic", "repeat", "verdict", "reason", "error"})
    return fields | {"outcome": opinion.outcome}


def _details(opinion: Opinion) -> dict[str, object]:
    assessment, repair = opinion.review.assessment, opinion.repair
    rechecked = {"standing", "verdict", "reason", "error", "assessment"}
    return {
        "reply": opinion.review.reply.text,
        "assessment": assessment and assessment.model_dump(mode="json"),
        "repair": repair and repair.model_dump(mode="json", include={"outcome", "dimensions"}),
        "revisions": [
            revision.model_dump(include={"round", "sql", "error"})
            | {"recheck": recheck and recheck.model_dump(mode="json", include=rechecked)}
            for revision, recheck in opinion.rounds
        ],
    }

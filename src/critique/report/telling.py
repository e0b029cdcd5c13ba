"""One item's story, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from critique.analysis.grouping import grouped
from critique.report.diff import diff
from critique.report.mutant import bug_in_words, bug_name, render_diff
from critique.report.points import points
from critique.report.story import Opinion, Outcome, Story
from critique.report.text import plain
from critique.report.witness import render_witness

_STYLES: dict[Outcome, str] = {
    "missed": "red",
    "false alarm": "red",
    "caught": "green",
    "rightly accepted": "green",
    "unlabelled": "",
    "no answer": "yellow",
}


def render_story(story: Story) -> RenderableType:
    return Group(*_parts(story))


def _parts(story: Story) -> Iterator[RenderableType]:
    item, bug = story.item, story.item.corruption
    yield plain(f"Item {item.id}: {story.known}", "bold")
    yield plain(f"Case {item.testcase}, coder {item.coder}, iteration {item.iteration}")
    if item.skipped:
        yield plain(f"Not corrupted: {item.skipped}")
    if story.task:
        yield from (_title("Task"), plain(story.prose))
    if bug:
        yield from (_title(f"Bug: {bug_name(bug)}"), bug_in_words(bug))
    else:
        yield _title("Query")
    if item.sql:
        yield from render_diff(story.diff)
    elif bug:  # a record, without the files that were beside it
        yield from (line for edit in bug.edits for line in render_diff(diff(edit.before, edit.after)))
    else:
        yield Text("Its text is not here.", "dim")
    if bug:
        yield from render_witness(bug.witness, "The original", "The mutant")
    yield _title("Reviews" if story.opinions else "No review yet")
    alike = grouped((_content(o), o) for o in story.opinions)
    for n, opinions in enumerate(alike.values()):
        yield _verdict(opinions, "\n" if n else "")
        yield from _said(item.sql, opinions[0])


def _content(opinion: Opinion) -> tuple[object, ...]:
    """The same for repeats that would read the same."""
    review, repair = opinion.review, opinion.repair
    sequels = repair and (repair.outcome, repair.dimensions), opinion.rounds and review.repeat
    return review.critic, review.verdict, review.error, opinion.words, repr(review.assessment), *sequels


def _title(text: str) -> Text:
    return plain(f"\n{text}", "bold cyan")


def _verdict(opinions: Sequence[Opinion], gap: str) -> Text:
    """Of one critic's reviews that say the same."""
    review, outcome = opinions[0].review, opinions[0].outcome
    times = f"{len(opinions)} times" if len(opinions) > 1 else None
    after = ", ".join(filter(None, [review.verdict, times]))
    return Text.assemble(
        plain(f"{gap}{review.critic}: ", "bold"), (outcome, _STYLES[outcome]), after and f" ({after})"
    )


def _said(sql: str, opinion: Opinion) -> Iterator[RenderableType]:
    yield from _indented(opinion.review.error, style="yellow")
    yield from _indented(opinion.words)
    for point in points(sql, opinion):
        yield from _indented(point.title, style="bold")
        yield from _indented(point.quote and f"at: {point.quote}", point.text, depth=4)
        yield from render_diff(point.changes, "  ")


def _indented(*texts: str | None, style: str = "", depth: int = 2) -> Iterator[RenderableType]:
    return (Padding.indent(plain(text, style), depth) for text in texts if text)

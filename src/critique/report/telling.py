"""One item's story, for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from critique.analysis.grouping import grouped
from critique.records import Assessment, Recheck, Repair, Revision
from critique.report.diff import Line, diff
from critique.report.mutant import LINE_STYLES, bug_name
from critique.report.story import STANDINGS, Opinion, Outcome, Story
from critique.report.text import plain
from critique.report.visible import visible
from critique.report.witness import render_witness

_STYLES: dict[Outcome, str] = {
    "missed": "red",
    "false alarm": "red",
    "caught": "green",
    "rightly accepted": "green",
    "unlabelled": "",
    "no answer": "yellow",
}
_REPAIRS = {"unusable": "no query", "unchecked": "could not be checked"}


def render_story(story: Story) -> RenderableType:
    """Print it with `crop=False`: SQL is not folded, so that the marks stay under the bug."""
    return Group(*_parts(story))


def _parts(story: Story) -> Iterator[RenderableType]:
    item, bug = story.item, story.item.corruption
    yield plain(f"Item {item.id}: {story.known}", "bold")
    yield plain(f"Case {item.testcase}, coder {item.coder}, iteration {item.iteration}")
    if item.skipped:
        yield plain(f"Not corrupted: {item.skipped}")
    if story.task:
        yield from (_title("Task"), plain(story.task.strip()))
    if bug:
        yield from (_title(f"Bug: {bug_name(bug)}"), plain(f"The mutant {bug.description}.\n"))
    else:
        yield _title("Query")
    if item.sql:
        yield from _diff(story.diff)
    elif bug:  # a record, without the files that were beside it
        yield from (line for edit in bug.edits for line in _diff(diff(edit.before, edit.after)))
    else:
        yield Text("Its text is not here.", "dim")
    if bug:
        yield from render_witness(bug.witness, "The original", "The mutant")
    yield _title("Reviews" if story.opinions else "No review yet")
    alike = grouped((_content(o), o) for o in story.opinions)
    for n, opinions in enumerate(alike.values()):
        yield _verdict(opinions, "\n" * bool(n))
        yield from _said(item.sql, opinions[0])


def _content(opinion: Opinion) -> tuple[object, ...]:
    """The same for repeats that would read the same."""
    review, repair = opinion.review, opinion.repair
    sequels = repair and (repair.outcome, repair.dimensions), opinion.rounds and review.repeat
    return review.critic, review.verdict, review.error, opinion.words, repr(review.assessment), *sequels


def _title(text: str) -> Text:
    return plain(f"\n{text}", "bold cyan")


def _diff(lines: Iterable[Line], indent: str = "") -> Iterator[Text]:
    """An edit is marked by a line of carets too, for where there is no colour."""
    for line in lines:
        text, carets = Text(indent + line.sign, LINE_STYLES.get(line.sign, "")), f"{indent} "
        for piece, edited in line.pieces:
            shown = visible(piece).replace("\t", "    ")
            text.append(shown, "bold reverse" if edited else None)
            carets += ("^" if edited else " ") * cell_len(shown)
        for each in (text, *[Text(carets, text.style)] * ("^" in carets)):
            each.no_wrap, each.overflow = True, "ignore"
            yield each


def _verdict(opinions: Sequence[Opinion], gap: str) -> Text:
    """Of one critic's reviews that say the same."""
    review, outcome = opinions[0].review, opinions[0].outcome
    notes = filter(None, [review.verdict, len(opinions) > 1 and f"{len(opinions)} times"])
    after = ", ".join(map(str, notes))
    return Text.assemble(
        plain(f"{gap}{review.critic}: ", "bold"), (outcome, _STYLES[outcome]), after and f" ({after})"
    )


def _said(sql: str, opinion: Opinion) -> Iterator[RenderableType]:
    review = opinion.review
    yield from _indented(review.error, style="yellow")
    if review.assessment:
        yield from _indented(review.reason, *_assessed(review.assessment, opinion.repair))
        yield from _refined(sql, review.assessment.refined, opinion.repair)
    else:
        yield from _indented(opinion.words)
    for revision, recheck in opinion.rounds:
        yield from _round(sql, revision, recheck)
        sql = revision.sql or sql


def _indented(*texts: str | None, style: str = "") -> Iterator[RenderableType]:
    return (Padding.indent(plain(text, style), 2) for text in texts if text)


def _assessed(found: Assessment, repair: Repair | None) -> Iterator[str]:
    if found.grade:
        yield f"Grade: {found.grade}"
    if found.score is not None:
        yield f"Score: {found.score:.4g}" + f" ({found.scale})" * bool(found.scale)
    for error in found.errors or ():
        yield f"- {error.severity} {error.aspect} error, -{error.penalty:g}, at: {error.location}"
        yield f"  {error.explanation}"
    if not found.rubric:
        yield from (f"- {name}: {score:g}" for name, score in (found.scores or {}).items())
    for rated, outcome in zip_longest(found.rubric or (), repair.dimensions if repair else ()):
        yield f"- {rated.name} ({rated.constraint}): {rated.score:g}. {rated.reason}"
        if rated.suggestion:
            yield f"  Suggestion{f' ({_REPAIRS.get(outcome, outcome)})' * bool(outcome)}: {rated.suggestion}"
    if found.flags:
        yield f"Faults in the critique: {', '.join(found.flags).replace('_', ' ')}"


def _refined(sql: str, refined: str | None, repair: Repair | None) -> Iterator[RenderableType]:
    if refined is not None or repair:
        outcome = _REPAIRS.get(repair.outcome, repair.outcome) if repair else "not run"
        yield from _indented(f"Its refined query: {outcome}", style="bold")
        yield from _changes(sql, refined)


def _round(sql: str, revision: Revision, recheck: Recheck | None) -> Iterator[RenderableType]:
    standing = f", which {STANDINGS[recheck.standing]}" if recheck else ""
    said = revision.error or f"wrote a new query{standing}"
    yield from _indented(f"Revision {revision.round} by {revision.coder}: {said}", style="bold")
    yield from _changes(sql, revision.sql)
    if recheck:
        verdict = recheck.verdict or f"no answer ({recheck.error})"
        yield from _indented(f"Reviewed again: {verdict}", recheck.reason)
        if recheck.assessment:
            yield from _indented(*_assessed(recheck.assessment, None))


def _changes(sql: str, new: str | None) -> Iterator[Text]:
    return _diff((line for line in diff(sql, new or sql) if line.sign != " "), "  ")

"""A story as story.js takes it: text in named tuples, which can be hashed and so shared between items."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from critique.records import Assessment, Witness
from critique.report import diff
from critique.report.document import Tone
from critique.report.story import Opinion, Outcome, Story
from critique.report.text import counted
from critique.report.witness import results, witness_rows, witness_title

TONES: dict[Outcome, Tone] = {
    "missed": "bad",
    "false alarm": "bad",
    "caught": "good",
    "rightly accepted": "good",
    "unlabelled": "quiet",
    "no answer": "warning",
}
_TAGS = {" ": "span", "-": "del", "+": "ins"}

Lines = tuple[str, ...]
"""Queries that differ have most of their lines in common."""


class Mark(NamedTuple):
    critic: str
    outcome: str
    tone: Tone
    share: str = ""


class Row(NamedTuple):
    id: str
    title: str
    case: str
    kind: str | None
    origin: str
    marks: tuple[Mark, ...]


class EditedLine(NamedTuple):
    """Its text is whole, so that a search finds it. `cuts` are the offsets at which marks start and end."""

    tag: str
    text: str
    cuts: str


class Point(NamedTuple):
    """An error, a score, a repair or a revision."""

    title: str
    text: str = ""
    quote: str = ""
    query: Lines = ()


class Said(NamedTuple):
    outcome: str
    tone: Tone
    verdict: str | None
    words: str
    points: tuple[Point, ...]


class Voice(NamedTuple):
    critic: str
    reviews: tuple[Said, ...]


class Detail(NamedTuple):
    task: str
    known: str
    lines: tuple[str | EditedLine, ...]
    voices: tuple[Voice, ...]


class Returned(NamedTuple):
    heading: str
    columns: Lines
    rows: tuple[Lines, ...]
    more: str
    error: str | None


class Proof(NamedTuple):
    title: str
    rows: Lines
    results: tuple[Returned, ...]


def row(story: Story, marks: Sequence[Mark]) -> Row:
    item = story.item
    title = item.corruption.description if item.corruption else story.known
    return Row(item.id, _capital(title), item.testcase, story.kind, f"by {item.coder}", tuple(marks))


def detail(story: Story, voices: Mapping[str, Sequence[Opinion]]) -> Detail:
    item = story.item
    known = [f"{_capital(story.known)}."]
    if bug := item.corruption:
        known.append(f"The mutant {bug.description} ({bug.operator}).")
    if item.skipped:
        known.append(f"Not corrupted: {item.skipped}.")
    said = tuple(Voice(name, tuple(map(_said, opinions))) for name, opinions in voices.items())
    return Detail(story.task.strip(), " ".join(known), tuple(map(_line, story.diff)), said)


def proof(witness: Witness) -> Proof:
    returned = tuple(
        Returned(
            result.heading,
            tuple(result.columns),
            tuple(map(tuple, result.rows)),
            f"and {counted(result.more, 'more row')}" * bool(result.more),
            result.error,
        )
        for result in results(witness)
    )
    return Proof(witness_title(witness), _lines(witness_rows(witness)), returned)


def _line(line: diff.Line) -> str | EditedLine:
    if line.sign == " ":
        return line.text
    ends = accumulate(len(text) for text, _ in line.pieces)
    marked = [(end - len(text), end) for (text, edited), end in zip(line.pieces, ends, strict=True) if edited]
    return EditedLine(_TAGS[line.sign], line.text, " ".join(f"{start} {end}" for start, end in marked))


def _said(opinion: Opinion) -> Said:
    outcome = opinion.outcome
    return Said(outcome, TONES[outcome], opinion.review.verdict, opinion.words, tuple(_points(opinion)))


def _points(opinion: Opinion) -> Iterator[Point]:
    review = opinion.review
    if review.error:
        yield Point("No verdict", review.error)
    if found := review.assessment:
        yield from _assessed(found)
        if found.refined:
            outcome = f": {opinion.repair.outcome}" if opinion.repair else ""
            yield Point(f"Refined query{outcome}", query=_lines(found.refined))
    for revision, recheck in opinion.rounds:
        title = f"Revision {revision.round}"
        if recheck:
            title += f": {recheck.standing}, {recheck.verdict or 'no verdict'}"
        words = (recheck.reason or recheck.error) if recheck else revision.error
        yield Point(title, words or "", query=_lines(revision.sql))


def _assessed(found: Assessment) -> Iterator[Point]:
    if found.grade:
        yield Point(f"Grade: {found.grade}")
    if found.score is not None:
        yield Point(
            f"Score: {found.score:zg}", ", ".join(f"{k} {v:g}" for k, v in (found.scores or {}).items())
        )
    for error in found.errors or ():
        title = f"{error.severity.capitalize()} error: {error.aspect}, penalty {error.penalty:g}"
        yield Point(title, error.explanation, error.location)
    for rated in found.rubric or ():
        text = "\n".join(filter(None, [rated.reason, rated.suggestion]))
        yield Point(f"{rated.name}: {rated.score:g}", text, query=_lines(rated.refined))


def _lines(text: str | None) -> Lines:
    return tuple((text or "").splitlines())


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]

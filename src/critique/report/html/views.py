"""A story as story.js takes it: text in named tuples, which can be hashed and so shared between items."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from critique.phrases import counted
from critique.records import Witness
from critique.report.diff import Line
from critique.report.document import Tone
from critique.report.points import points
from critique.report.story import Opinion, Outcome, Story
from critique.report.witness import results, witness_rows, witness_title

TONES: dict[Outcome, Tone] = {
    "missed": "bad",
    "false alarm": "bad",
    "caught": "good",
    "rightly accepted": "good",
    "unlabelled": "quiet",
    "no answer": "warning",
}
_TAGS = {"-": "del", "+": "ins"}


class Mark(NamedTuple):
    critic: str
    outcome: str
    tone: Tone
    share: str = ""
    """Of the critic's reviews, if its repeats differ."""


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


class PointView(NamedTuple):
    title: str
    text: str
    quote: str
    changes: tuple[str | EditedLine, ...]


class Said(NamedTuple):
    outcome: str
    tone: Tone
    verdict: str | None
    error: str | None
    words: str
    points: tuple[PointView, ...]
    times: str = ""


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
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    more: str
    error: str | None


class Proof(NamedTuple):
    title: str
    rows: tuple[str, ...]
    results: tuple[Returned, ...]


def row(story: Story, marks: Sequence[Mark]) -> Row:
    item = story.item
    title = item.corruption.description if item.corruption else story.known
    origin = f"coder {item.coder}, iteration {item.iteration}"
    return Row(item.id, _capital(title), item.testcase, story.kind, origin, tuple(marks))


def detail(story: Story, voices: Mapping[str, Sequence[Opinion]]) -> Detail:
    item = story.item
    known = [f"{_capital(story.known)}."]
    if bug := item.corruption:
        known.append(f"The mutant {bug.description} ({bug.operator}).")
    if item.skipped:
        known.append(f"Not corrupted: {item.skipped}.")
    said = tuple(_voice(name, item.sql, opinions) for name, opinions in voices.items())
    return Detail(story.prose, " ".join(known), tuple(map(_line, story.diff)), said)


def proof(witness: Witness) -> Proof:
    returned = tuple(
        Returned(
            result.heading,
            tuple(result.columns),
            tuple(map(tuple, result.rows)),
            f"and {counted(result.more, 'more row')}" if result.more else "",
            result.error,
        )
        for result in results(witness)
    )
    return Proof(witness_title(witness), tuple(witness_rows(witness).splitlines()), returned)


def _line(line: Line) -> str | EditedLine:
    if line.sign == " ":
        return line.text
    ends = accumulate(len(text) for text, _ in line.pieces)
    marked = [(end - len(text), end) for (text, edited), end in zip(line.pieces, ends, strict=True) if edited]
    return EditedLine(_TAGS[line.sign], line.text, " ".join(f"{start} {end}" for start, end in marked))


def _voice(name: str, sql: str, opinions: Sequence[Opinion]) -> Voice:
    """Repeats that read the same are given once."""
    alike = Counter(_said(sql, opinion) for opinion in opinions)
    return Voice(name, tuple(said._replace(times=f"{n} times" if n > 1 else "") for said, n in alike.items()))


def _said(sql: str, opinion: Opinion) -> Said:
    review, outcome = opinion.review, opinion.outcome
    made = tuple(
        PointView(p.title, p.text, p.quote, tuple(map(_line, p.changes))) for p in points(sql, opinion)
    )
    return Said(outcome, TONES[outcome], review.verdict, review.error, opinion.words, made)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]

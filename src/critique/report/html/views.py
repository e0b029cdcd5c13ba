"""A story as story.js takes it: text in named tuples, which can be hashed and so shared between items."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from critique.records import Assessment, Witness
from critique.records.repairs import RepairOutcome
from critique.report.diff import Line, diff
from critique.report.document import Tone
from critique.report.story import REPAIRS, STANDINGS, Opinion, Outcome, Story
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


class Point(NamedTuple):
    """An error, a score, a repair or a revision."""

    title: str
    text: str = ""
    quote: str = ""
    changes: tuple[str | EditedLine, ...] = ()


class Said(NamedTuple):
    outcome: str
    tone: Tone
    verdict: str | None
    words: str
    points: tuple[Point, ...]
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
    origin = f"{item.coder}, iteration {item.iteration}"
    return Row(item.id, _capital(title), item.testcase, story.kind, origin, tuple(marks))


def detail(story: Story, voices: Mapping[str, Sequence[Opinion]]) -> Detail:
    item = story.item
    known = [f"{_capital(story.known)}."]
    if bug := item.corruption:
        known.append(f"The mutant {bug.description} ({bug.operator}).")
    if item.skipped:
        known.append(f"Not corrupted: {item.skipped}.")
    said = tuple(_voice(name, item.sql, opinions) for name, opinions in voices.items())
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
    return Voice(name, tuple(said._replace(times=f"{n} times" * (n > 1)) for said, n in alike.items()))


def _said(sql: str, opinion: Opinion) -> Said:
    review, outcome = opinion.review, opinion.outcome
    # The reply of a style with fields is those fields, as JSON.
    words = review.reason or "" if review.assessment else opinion.words
    return Said(outcome, TONES[outcome], review.verdict, words, tuple(_points(sql, opinion)))


def _points(sql: str, opinion: Opinion) -> Iterator[Point]:
    review, repair = opinion.review, opinion.repair
    if review.error:
        yield Point("Why there is no verdict", review.error)
    if found := review.assessment:
        yield from _assessed(found, repair.dimensions if repair else ())
        if found.refined is not None or repair:
            outcome = REPAIRS[repair.outcome] if repair else "not run"
            yield Point(f"Its refined query: {outcome}", changes=_changes(sql, found.refined))
    for revision, recheck in opinion.rounds:
        said = revision.error or (f"It {STANDINGS[recheck.standing]}." if recheck else "")
        yield Point(f"Revision {revision.round} by {revision.coder}", said, "", _changes(sql, revision.sql))
        sql = revision.sql or sql
        if recheck:
            words = recheck.reason or recheck.error or ""
            yield Point(f"Reviewed again: {recheck.verdict or 'no answer'}", words)
            yield from _assessed(recheck.assessment, ()) if recheck.assessment else ()


def _assessed(found: Assessment, repairs: Sequence[RepairOutcome | None]) -> Iterator[Point]:
    if found.grade:
        yield Point(f"Grade: {found.grade}")
    if found.score is not None:
        scores = [] if found.rubric else [f"{name}: {n:g}" for name, n in (found.scores or {}).items()]
        yield Point(f"Score: {found.score:z.4g}" + f" ({found.scale})" * bool(found.scale), "\n".join(scores))
    for error in found.errors or ():
        title = f"{error.severity.capitalize()} {error.aspect} error, -{error.penalty:g}"
        yield Point(title, error.explanation, error.location)
    for rated, outcome in zip_longest(found.rubric or (), repairs):
        advice = f"\nSuggestion{f' ({REPAIRS[outcome]})' if outcome else ''}: {rated.suggestion}"
        text = rated.reason + advice * bool(rated.suggestion)
        yield Point(f"{rated.name} ({rated.constraint}): {rated.score:g}", text)
    if found.flags:
        yield Point("Faults in the critique", ", ".join(found.flags).replace("_", " "))


def _changes(sql: str, new: str | None) -> tuple[str | EditedLine, ...]:
    return tuple(_line(line) for line in diff(sql, new or sql) if line.sign != " ")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]

"""A run's summary as terminal tables."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from critique.analysis.summary import Summary
from critique.records import GROUND_TRUTH
from critique.report.figures import NO_DATA, grade_cell, rate_cell, similarity_cell
from critique.report.text import counted, plain, table

Section = Iterator[RenderableType]

_CRITICS_ACROSS = 3
_MOST_NOTES = 6
_EFFECTS = {"wrong_result": "bug runs, wrong rows", "error": "bug fails to run"}
_ORIGINALS = {
    "matches": "original matched reference",
    "differs": "original differed from it",
    "fails": "original fails on some data",
    "unchecked": "original not compared",
}


def render_summary(summary: Summary) -> RenderableType:
    sections = (
        _heading,
        _disagreement,
        _coder_inconsistency,
        _critic_inconsistency,
        _critic_quality,
        _false_positives,
        _final_table,
        _left_out,
    )
    return Group(*(part for section in sections for part in section(summary)))


def _title(title: str, note: str = "") -> Text:
    return Text.assemble("\n", (title, "bold cyan"), (f": {note}" if note else "", "dim"))


def _heading(summary: Summary) -> Section:
    cases = (
        ", ".join(summary.testcases)
        if len(summary.testcases) < 3
        else counted(len(summary.testcases), "case")
    )
    items = summary.items
    yield plain(f"{cases}: {counted(summary.reviews, 'review')}", "bold")
    yield Text(
        f"Items: {items['buggy']} with a proven bug, {items['correct']} known to be correct, "
        f"{items['unknown']} unlabelled."
    )
    yield Text("Each rate reads: share, hits/total, [95% interval].", "dim")


def _disagreement(summary: Summary) -> Section:
    yield _title("Disagreement matrix", "share of verdicts that are SATISFACTORY")
    accept = {(pair.coder, pair.critic): pair.accept for pair in summary.pairs}
    coders = list(dict.fromkeys(pair.coder for pair in summary.pairs))
    critics = [critic.critic for critic in summary.critics]
    for start in range(0, len(critics), _CRITICS_ACROSS):
        shown = critics[start : start + _CRITICS_ACROSS]
        rows = ([coder, *(rate_cell(accept[coder, critic]) for critic in shown)] for coder in coders)
        yield table(["coder \\ critic", *shown], rows)
    if summary.disagreement:
        yield Text()
        yield table(
            ["coder", "critics", "differ on one item"],
            ([row.coder, " vs ".join(row.critics), rate_cell(row.disagree)] for row in summary.disagreement),
        )


def _coder_inconsistency(summary: Summary) -> Section:
    if summary.iterations > 1:
        yield _title("Coder inconsistency", "over pairs of iterations")
        yield table(
            ["coder", "similarity (range)", "results agree", "match the reference"],
            (
                [
                    c.coder,
                    similarity_cell(c.similarity),
                    rate_cell(c.results_agree),
                    rate_cell(c.matches_reference),
                ]
                for c in summary.coders
            ),
        )


def _critic_inconsistency(summary: Summary) -> Section:
    if summary.critic_n > 1:
        yield _title("Critic inconsistency", "items on which repeated reviews differ")
        yield table(
            ["critic", "flip rate"], ([critic.critic, rate_cell(critic.flip)] for critic in summary.critics)
        )


def _critic_quality(summary: Summary) -> Section:
    if not summary.items["buggy"]:
        if summary.corruption_type:
            yield _title("Critic quality on corrupted code", "no item has a proven bug")
        return
    yield _title("Critic quality on corrupted code", "accepted up to 20% is GOOD, 50% WEAK")
    rows: list[list[str | Text]] = []
    for critic in summary.critics:
        pairs = [
            pair for pair in summary.pairs if pair.critic == critic.critic and pair.coder != GROUND_TRUTH
        ]
        for coder, figures in [
            *((pair.coder, pair) for pair in pairs),
            *[("all", critic)] * (len(pairs) > 1),
        ]:
            cells = rate_cell(figures.catch), rate_cell(figures.miss), grade_cell(figures.quality)
            rows.append([critic.critic, coder, *cells])
    yield table(["critic", "coder", "caught", "accepted", "grade"], rows)
    yield from _catch_splits(summary)
    if summary.at_ceiling:
        yield Text("Every critic is at the ceiling: these bugs are too easy to rank them.", "yellow")


def _catch_splits(summary: Summary) -> Section:
    for start in range(0, len(summary.critics), _CRITICS_ACROSS - 1):
        shown = summary.critics[start : start + _CRITICS_ACROSS - 1]
        splits = [critic.catch_by_effect | critic.catch_by_original for critic in shown]
        rows = (
            [label, *(rate_cell(split[key]) for split in splits)]
            for key, label in (_EFFECTS | _ORIGINALS).items()
            if key in splits[0]
        )
        yield Text()
        yield table(["caught where", *(critic.critic for critic in shown)], rows)


def _false_positives(summary: Summary) -> Section:
    if summary.items["correct"]:
        yield _title("Ground-truth false positives", "the reference, reviewed uncorrupted")
        yield table(
            ["critic", "rejected", "grade"],
            (
                [c.critic, rate_cell(c.false_positive), grade_cell(c.false_positive_grade)]
                for c in summary.critics
            ),
        )


def _final_table(summary: Summary) -> Section:
    stability = {coder.coder: similarity_cell(coder.similarity) for coder in summary.coders}
    yield _title("Final summary", "agreement with other critics, similarity, items with no flip")
    yield table(
        ["coder", "critic", "agreement", "code stability", "critic reliability"],
        (
            [
                p.coder,
                p.critic,
                rate_cell(p.agreement),
                stability.get(p.coder, NO_DATA),
                rate_cell(p.reliability),
            ]
            for p in summary.pairs
        ),
    )


def _left_out(summary: Summary) -> Section:
    if summary.skipped:
        yield _title("Not corrupted", "reviewed as written, and left out of the catch rate")
        reasons = Counter((skipped.coder, skipped.reason) for skipped in summary.skipped)
        yield from _notes(
            [f"{count} of {coder}: {reason}" for (coder, reason), count in reasons.most_common()]
        )
    if summary.problems:
        yield _title("No answer", "left out of every rate")
        yield table(
            ["name", "role", "failed", "unparsed"],
            [[c.coder, "coder", str(c.failed), NO_DATA] for c in summary.coders if c.failed]
            + [
                [c.critic, "critic", str(c.failed), str(c.unparsed)]
                for c in summary.critics
                if c.failed + c.unparsed
            ],
        )
        yield from _notes([f"{p.count} of {p.role} {p.name}: {p.error}" for p in summary.problems])


def _notes(notes: list[str]) -> Section:
    yield from map(plain, notes[:_MOST_NOTES])
    if len(notes) > _MOST_NOTES:
        yield Text(f"and {counted(len(notes) - _MOST_NOTES, 'other cause')}, listed in summary.json", "dim")

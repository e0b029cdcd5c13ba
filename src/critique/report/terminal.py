"""A run's summary as terminal tables."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.text import Text

from critique.analysis.summary import Summary
from critique.report import verdicts
from critique.report.figures import NO_DATA, rate_cell, similarity_cell
from critique.report.sections import Section, notes, title
from critique.report.text import counted, plain, table

_CRITICS_ACROSS = 3


def render_summary(summary: Summary) -> RenderableType:
    sections = (
        _heading,
        _disagreement,
        _coder_inconsistency,
        _critic_inconsistency,
        verdicts.proven_bugs,
        verdicts.twins,
        verdicts.natural_bugs,
        verdicts.false_positives,
        verdicts.own_queries,
        _final_table,
        _left_out,
    )
    return Group(*(part for section in sections for part in section(summary)))


def _heading(summary: Summary) -> Section:
    names, items, proven = summary.testcases, summary.items, summary.items_by_source["witness"]
    cases = ", ".join(names) if len(names) < 3 else counted(len(names), "case")
    counts = {
        "with a proven bug": proven,
        "labelled wrong": items["buggy"] - proven,
        "taken as correct": items["correct"],
        "as twins": summary.twin_items,
        "unlabelled": items["unknown"] - summary.twin_items,
    }
    yield plain(f"{cases}: {counted(summary.reviews, 'review')}", "bold")
    yield Text(f"Items: {', '.join(f'{n:,} {what}' for what, n in counts.items() if n) or 'none'}.")
    yield Text("Each rate reads: share, hits/total, [95% interval].", "dim")


def _disagreement(summary: Summary) -> Section:
    yield title("Disagreement matrix", "share of verdicts that are SATISFACTORY")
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
    if summary.iterations > 1 and summary.coders:
        yield title("Coder inconsistency", "over pairs of iterations")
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
        yield title("Critic inconsistency", "items on which repeated reviews differ")
        yield table(
            ["critic", "flip rate"], ([critic.critic, rate_cell(critic.flip)] for critic in summary.critics)
        )


def _final_table(summary: Summary) -> Section:
    stability = {coder.coder: similarity_cell(coder.similarity) for coder in summary.coders}
    yield title("Final summary", "agreement with other critics, similarity, items with no flip")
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
        yield title("Not corrupted", "reviewed as written, and left out of the catch rate")
        reasons = Counter((skipped.coder, skipped.reason) for skipped in summary.skipped)
        yield from notes(
            [f"{count} of {coder}: {reason}" for (coder, reason), count in reasons.most_common()]
        )
    if summary.problems:
        yield title("No answer", "left out of every rate")
        yield table(
            ["name", "role", "failed", "unparsed"],
            [[c.coder, "coder", str(c.failed), NO_DATA] for c in summary.coders if c.failed]
            + [
                [c.critic, "critic", str(c.failed), str(c.unparsed)]
                for c in summary.critics
                if c.failed + c.unparsed
            ],
        )
        yield from notes([f"{p.count} of {p.role} {p.name}: {p.error}" for p in summary.problems])

"""The sections on critics that explain and repair: where they point, how they score, and what comes of it."""

from critique.analysis.advice import Changes, Revisions, Shift
from critique.analysis.summary import Summary
from critique.report.document import Cell, Column, Number, Section, Sentence, Table, Title
from critique.report.sections.parts import estimate, filled

_LEFT_OUT = Column("original not matching", "left_out")


def localisation(summary: Summary) -> Section:
    if catching := [row for row in summary.localisation if row.located.total]:
        yield Title("Right for the right reason", "catches that quote the edited place, and the others")
        yield Table(
            "localisation",
            ["critic"],
            [Column("at the bug", "located"), "elsewhere", "too wide", Column("not in query", "not_found")],
            [[r.critic, r.located, r.elsewhere, r.too_wide, r.not_found] for r in catching],
        )
    if passing := [row for row in summary.localisation if row.errors_on_correct.total]:
        yield Title("Errors reported on correct queries", "whatever the verdict")
        yield Table(
            "errors_on_correct",
            ["critic"],
            [
                Column("reviews with an error", "errors_on_correct"),
                Column("errors a review", "errors_per_correct"),
            ],
            [[r.critic, r.errors_on_correct, Number(r.errors_per_correct, "decimal")] for r in passing],
        )


def separation(summary: Summary) -> Section:
    if not any(row.auroc or row.rank_correlation for row in summary.separation):
        return
    yield Title("Scores", "AUROC of correct queries over mutants; rank correlation with the number of bugs")
    yield Table(
        "scores",
        ["critic"],
        ["mutants", "correct", Column("AUROC", "auroc"), "rank correlation"],
        [
            [r.critic, r.mutants, r.correct, *(estimate(e, "decimal") for e in (r.auroc, r.rank_correlation))]
            for r in summary.separation
        ],
    )


def rubric_shift(summary: Summary) -> Section:
    if rows := [[row.critic, *_shift(row.twins), *_shift(row.repeats)] for row in summary.rubric_shift]:
        measures = [
            Column("mutant and twin", "shift_twins"),
            Column("pairs", "shift_twins_pairs"),
            Column("same query again", "shift_repeats"),
            Column("pairs", "shift_repeats_pairs"),
        ]
        yield Title("Rubric shift", "the share of words in the dimensions' names that only one rubric has")
        yield filled(Table("rubric_shift", ["critic"], measures, rows), keep=0)


def _shift(shift: Shift | None) -> list[Cell]:
    return [estimate(shift, "percent"), shift.pairs if shift else None]


def repairs(summary: Summary) -> Section:
    if not summary.repairs:
        return
    rows: list[list[Cell]] = []
    for row in summary.repairs:
        parts = {"all": row, "mutants": row.mutants, "correct": row.correct, "by dimension": row.dimensions}
        rows += [[row.critic, name, *_rates(part)] for name, part in parts.items() if part.improved.total]
    yield Title("Repair", "each refined query, run against the reference")
    if rows:
        measures: list[Column | str] = ["improved", "unchanged", "degraded"]
        measures.append(Column("not degraded", "non_degradation"))
        yield Table("repair", ["critic", Column("of", "group")], measures, rows)
    apart: list[list[Cell]] = [
        [row.critic, *(count or None for count in counts)]
        for row in summary.repairs
        if any(counts := (row.unusable, row.unchecked, row.unfinished, row.left_out))
    ]
    if apart:
        causes: list[Column | str] = [Column("no query", "unusable"), "unchecked", "unfinished", _LEFT_OUT]
        caption = "Refined queries that enter no rate"
        yield Sentence(f"{caption}:", "quiet")
        yield filled(Table("repair_apart", ["critic"], causes, apart, caption), keep=0)
    if rows and (published := summary.published_repairs):
        yield Sentence(
            f"For context: {published.source}, reports {published.improved:.2%} improved and "
            f"{published.non_degradation:.2%} not degraded on its own tasks. "
            "Those figures cannot be compared with these."
        )


def _rates(changes: Changes) -> list[Cell]:
    return [changes.improved, changes.unchanged, changes.degraded, changes.non_degradation]


def revisions(summary: Summary) -> Section:
    if not (rows := summary.revisions):
        return
    several = len({row.rounds for row in rows}) > 1
    keys = ["coder", "critic", *["rounds"] * several]

    def key(row: Revisions) -> list[Cell]:
        return [row.coder, row.critic, *[row.rounds] * several]

    limit = "" if several else f"--revise {rows[0].rounds}; "
    yield Title("Revision", f"{limit}a bug got out if the critic accepted a version that was still wrong")
    yield Table(
        "revision",
        keys,
        ["got out", "fixed", Column("still rejected", "held")],
        [[*key(row), row.got_out, row.fixed, row.held] for row in rows],
    )
    yield Table(
        "revision_cost",
        keys,
        [
            Column("missed at first", "missed"),
            Column("wrong at the end", "still_wrong"),
            "revisions",
            "cost",
            Column("per fix", "cost_per_fix"),
        ],
        [[*key(row), row.missed, row.still_wrong, row.revisions, *_costs(row)] for row in rows],
        "Revision: before and after, and what it adds to the cost in US dollars",
    )
    apart = [
        [*key(row), *(count or None for count in counts)]
        for row in rows
        if any(counts := (row.failed, row.unparsed, row.unchecked, row.unfinished, row.left_out))
    ]
    if apart:
        causes: list[Column | str] = ["failed", "unparsed", "unchecked", "unfinished", _LEFT_OUT]
        caption = "Bugs that enter no rate of revision"
        yield Sentence(f"{caption}:", "quiet")
        yield filled(Table("revision_apart", keys, causes, apart, caption), keep=0)
    if any(row.missed.hits and row.failed + row.unparsed + row.unchecked + row.unfinished for row in rows):
        yield Sentence(
            "A bug that is missed at first needs no more calls, so those with no outcome tend to be "
            "caught ones, and the share that got out may be too high.",
            "warning",
        )


def _costs(row: Revisions) -> list[Cell]:
    return [Number(row.cost, "dollars"), Number(row.cost_per_fix, "dollars") if row.fixed.hits else None]

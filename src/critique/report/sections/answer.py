"""What leads a report: which critic to use, how sure that is, and what it costs.

It computes nothing. It says "use" only of a critic that beats both chance and every other critic.
"""

from collections.abc import Sequence

from critique.analysis.findings import Difference, Estimate
from critique.analysis.rates import Rate
from critique.analysis.summary import CriticSummary, Summary
from critique.phrases import counted, listed
from critique.report.document import Section, Sentence, Title
from critique.report.figures import dollars, reading
from critique.report.sections.parts import AT_CEILING, estimate
from critique.report.sections.standings import by_rank

_CHANCE = 0.5
"""The balanced accuracy of a critic that does not read the query."""
_MOST_NAMED = 3
_MOST_SILENT = 0.05
"""Past this share of reviews with no verdict, a critic may have answered on just the easy items."""


def answer(summary: Summary) -> Section:
    """After the title, the first sentence is the answer, and is `strong`. Warnings come last."""
    yield Title("Which critic to use")
    critics = {critic.critic: critic for critic in summary.critics}
    ranked = [critics[row.critic] for row in summary.ranking]
    if ranked:
        leaders = [ranked[0], *(critics[name] for name in summary.ranking[0].not_ahead_of)]
        yield Sentence(_choice(summary, leaders), "strong")
        yield Sentence(" ".join([_record(summary, ranked[0]), *_lead(summary, ranked)]))
        if not all(critic.baseline for critic in leaders):
            yield Sentence(f"Cost for each bug caught: {', '.join(map(_price, leaders[:_MOST_NAMED]))}.")
        yield from (Sentence(caveat, "warning") for caveat in _caveats(summary, ranked))
    else:
        yield Sentence(f"This run cannot say which critic to use: {_no_ranking(summary)}.", "strong")


def settled(summary: Summary) -> bool:
    """Whether the best critic is known to beat both chance and the others, on bugs that are not too easy."""
    doubt = summary.ranking[0].not_ahead_of or _reversal(summary) or summary.at_ceiling
    return _beats_chance(by_rank(summary)[0]) and not doubt


def _no_ranking(summary: Summary) -> str:
    if summary.items_by_source["witness"] or summary.items_by_source.get("unproven"):
        return "no critic gave a verdict on a bug"
    return "critics are ranked on seeded bugs, and it has none"


def _choice(summary: Summary, leaders: Sequence[CriticSummary]) -> str:
    best, alone = leaders[0], len(summary.ranking) == 1
    name, accuracy = best.critic, best.balanced_accuracy
    if alone:
        shown = "beats chance" if _beats_chance(best) else "is not shown to beat chance"
        return f"{name} {shown}; there is no other critic to rank it against."
    if accuracy and round(accuracy.value, 12) <= _CHANCE:
        return "No critic is shown to beat chance."
    if len(leaders) > 1:
        return f"No clear choice: {_tie(summary, [critic.critic for critic in leaders])}."
    if reservation := _reservation(summary, best):
        return reservation
    return f"Use {name}, a baseline that calls no model." if best.baseline else f"Use {name}."


def _tie(summary: Summary, names: Sequence[str]) -> str:
    level = sum(row.rank == 1 for row in summary.ranking)
    if level == len(names):
        return f"{_listed(names)} are level"
    if level > 1:
        return f"this run cannot tell {names[0]} from {_listed(names[1:])}"
    return f"{names[0]} leads, but this run cannot tell it from {_listed(names[1:])}"


def _reservation(summary: Summary, best: CriticSummary) -> str | None:
    """Why a critic that is ahead of all the others is still not to be recommended."""
    name = best.critic
    if not best.balanced_accuracy:
        return f"{name} catches the most bugs."
    if not _beats_chance(best):
        return f"{name} leads, but is not shown to beat chance."
    if summary.recorded:
        return f"{name} leads, on edits that no witness proves to be bugs."
    if not summary.complete:
        return f"{name} leads so far, in a run that is incomplete."
    if best.unparsed > _MOST_SILENT * (_verdicts(best) + best.unparsed):
        return f"{name} leads, but only on the reviews in which it gave a verdict."
    if reversal := _reversal(summary):
        return reversal
    return f"{name} is the best of the baselines." if all(c.baseline for c in summary.critics) else None


def _verdicts(critic: CriticSummary) -> int:
    """On all its items. `accept` leaves out the twins, which `unparsed` counts."""
    rates = critic.catch, critic.natural_catch, critic.false_positive, *critic.reject_own.values()
    return sum(rate.total for rate in rates)


def _reversal(summary: Summary) -> str | None:
    """Say so if the leader's gain in one rate could be undone by the other, within that one's interval.

    The paired test ignores items on which critics agree, so it can find a lead on very few correct queries.
    """
    best, *others = (row.critic for row in summary.ranking)
    for other in others:
        caught, rejected = _changes(summary, best, other)
        if not (caught and rejected):
            continue
        mainly_on_catches = caught.value >= -rejected.value
        if mainly_on_catches and rejected.interval[1] > caught.value:
            return f"{best} leads on catch rate, but false positives could yet put {other} ahead."
        if not mainly_on_catches and caught.interval[0] < rejected.value:
            return f"{best} leads on false positives, but missed bugs could yet put {other} ahead."
    return None


def _beats_chance(critic: CriticSummary) -> bool:
    return critic.balanced_accuracy is not None and critic.balanced_accuracy.interval[0] > _CHANCE


def _record(summary: Summary, best: CriticSummary) -> str:
    text = f"{best.critic} caught {_share(best.catch, 'edits' if summary.recorded else 'bugs')}"
    if not best.balanced_accuracy:
        return f"{text}."
    accuracy = reading(estimate(best.balanced_accuracy, "percent"))
    rejected = _share(best.false_positive, "correct queries")
    return f"{text} and rejected {rejected}: balanced accuracy {accuracy}, where chance is 50%."


def _share(rate: Rate, of: str) -> str:
    share, count, interval = reading(rate).split()
    return f"{share} of {of} ({count} {interval})"


def _lead(summary: Summary, ranked: Sequence[CriticSummary]) -> list[str]:
    if len(ranked) < 2 or summary.ranking[0].not_ahead_of:
        return []
    second = ranked[1].critic
    found = zip(("caught", "false positives"), _changes(summary, ranked[0].critic, second), strict=True)
    changes = [f"{what} {reading(estimate(change, 'points'))}" for what, change in found if change]
    opening = f"Against {second}," if _reversal(summary) else f"Its lead over {second} is significant;"
    return [f"{opening} in points, {', '.join(changes)}."]


def _changes(summary: Summary, critic: str, other: str) -> tuple[Estimate | None, Estimate | None]:
    """Its catch rate and its false-positive rate less the other's, on the items that both answered."""
    row = next(row for row in summary.comparisons if set(row.critics) == {critic, other})
    if row.critics[0] == critic:
        return row.catch, row.false_positive
    return row.catch and _reversed(row.catch), row.false_positive and _reversed(row.false_positive)


def _reversed(change: Difference) -> Estimate:
    return Estimate(value=-change.value, interval=(-change.interval[1], -change.interval[0]))


def _price(critic: CriticSummary) -> str:
    cost = dollars(critic.cost_per_catch) if critic.catch.hits else "none caught"
    return f"{critic.critic} {cost}"


def _caveats(summary: Summary, ranked: Sequence[CriticSummary]) -> list[str]:
    caveats = []
    best = ranked[0]
    if silent := best.failed + best.unparsed:
        caveats.append(f"{best.critic} gave no verdict in {counted(silent, 'review')}, which no rate counts.")
    names = {critic.critic for critic in ranked}
    if unranked := [critic.critic for critic in summary.critics if critic.critic not in names]:
        caveats.append(f"Not ranked, for want of verdicts: {_listed(unranked)}.")
    if len(ranked) > 1 and not any(_changes(summary, best.critic, ranked[1].critic)):
        caveats.append(f"{best.critic} and {ranked[1].critic} answered on no labelled item in common.")
    if not best.balanced_accuracy:
        caveats.append("No correct query has a verdict, so rejecting everything would score best.")
    if summary.at_ceiling:
        caveats.append(AT_CEILING)
    if all(critic.baseline for critic in summary.critics):
        caveats.append("Only baselines reviewed, so this run says nothing of any model.")
    return caveats


def _listed(names: Sequence[str]) -> str:
    """
    >>> _listed("a"), _listed("abc"), _listed("abcde")
    ('a', 'a, b and c', 'a, b and 3 others')
    """
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], counted(len(names) - _MOST_NAMED + 1, "other")]
    return listed(names)

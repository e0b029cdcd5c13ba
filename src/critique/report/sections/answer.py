"""What leads a report: which critic to use, how sure that is, and what it costs.

It computes nothing. It says "use" only of a critic that beats both chance and the next critic.
"""

from collections.abc import Sequence

from critique.analysis.findings import Comparison, Difference, Estimate
from critique.analysis.rates import Rate
from critique.analysis.summary import CriticSummary, Summary
from critique.phrases import counted, listed
from critique.report.document import Section, Sentence, Title
from critique.report.figures import dollars, reading
from critique.report.sections.parts import AT_CEILING, estimate

_CHANCE = 0.5
"""The balanced accuracy of a critic that does not read the query."""
_MOST_NAMED = 3


def answer(summary: Summary) -> Section:
    """After the title, the first sentence is the answer, and is `strong`. Warnings come last."""
    yield Title("Which critic to use")
    critics = {critic.critic: critic for critic in summary.critics}
    ranked = [critics[row.critic] for row in summary.ranking]
    if ranked:
        # Only neighbours in the ranking are tested, so the leaders are the first two, or all that are level.
        level = sum(row.rank == 1 for row in summary.ranking)
        leaders = ranked[: 1 if summary.ranking[0].ahead_of_next else max(level, 2)]
        yield Sentence(_choice(summary, leaders), "strong")
        yield Sentence(" ".join([_record(summary, ranked[0]), *_lead(summary, ranked)]))
        if not all(critic.baseline for critic in leaders):
            yield Sentence(f"Cost for each bug caught: {', '.join(map(_price, leaders[:_MOST_NAMED]))}.")
        yield from (Sentence(caveat, "warning") for caveat in _caveats(summary, ranked))
    else:
        yield Sentence(f"This run cannot say which critic to use: {_no_ranking(summary)}.", "strong")


def settled(summary: Summary) -> bool:
    """Whether the best critic is known to beat both chance and the next, on bugs that are not too easy."""
    best = next(critic for critic in summary.critics if critic.critic == summary.ranking[0].critic)
    return summary.ranking[0].ahead_of_next is not False and _beats_chance(best) and not summary.at_ceiling


def _no_ranking(summary: Summary) -> str:
    if summary.items_by_source["witness"] or summary.items_by_source.get("unproven"):
        return "no critic gave a verdict on a bug"
    return "critics are ranked on seeded bugs, and it has none"


def _choice(summary: Summary, leaders: Sequence[CriticSummary]) -> str:
    best, alone = leaders[0], len(summary.ranking) == 1
    name, accuracy = best.critic, best.balanced_accuracy
    if accuracy and round(accuracy.value, 12) <= _CHANCE:
        return f"{name} did no better than chance." if alone else "No critic did better than chance."
    if alone:
        shown = "beats chance" if _beats_chance(best) else "is not yet shown to beat chance"
        return f"{name} {shown}; there is no other critic to rank it against."
    if len(leaders) > 1:
        level = summary.ranking[1].rank == 1
        if level:
            return f"No clear choice: {_listed([critic.critic for critic in leaders])} are level."
        return f"No clear choice: {name} leads, but this run cannot tell it from {leaders[1].critic}."
    if not accuracy:
        return f"{name} catches the most bugs."
    if not _beats_chance(best):
        return f"{name} leads, but is not yet shown to beat chance."
    if all(critic.baseline for critic in summary.critics):
        return f"{name} is the best of the baselines."
    if summary.recorded:
        return f"{name} leads, on edits that no witness proves to be bugs."
    if not summary.complete:
        return f"{name} leads so far, in a run that is incomplete."
    return f"Use {name}{', a baseline that calls no model' * best.baseline}."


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
    if not summary.ranking[0].ahead_of_next or not (both := _comparison(summary, ranked)):
        return []
    first = both.critics[0] == ranked[0].critic
    changes = [
        f"{what} {reading(estimate(change if first else _reversed(change), 'points'))}"
        for what, change in (("caught", both.catch), ("false positives", both.false_positive))
        if change
    ]
    return [f"Its lead over {ranked[1].critic} is significant; in points, {', '.join(changes)}."]


def _comparison(summary: Summary, ranked: Sequence[CriticSummary]) -> Comparison | None:
    """Of the first two, if they answered on any of the same items."""
    names = {critic.critic for critic in ranked[:2]}
    return next((row for row in summary.comparisons if row.pairs and set(row.critics) == names), None)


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
    if len(ranked) > 1 and not _comparison(summary, ranked):
        caveats.append(f"{best.critic} and {ranked[1].critic} answered on no item in common.")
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

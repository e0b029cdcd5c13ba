"""One critic's figures over the whole run, and how they break down."""

from collections.abc import Iterable
from typing import get_args

from critique.analysis.impact import BANDS, band
from critique.analysis.ranking import balanced_accuracy
from critique.analysis.rates import Rate
from critique.analysis.reviews import Reviews
from critique.analysis.summary import CriticSummary
from critique.analysis.usage import cost, usage
from critique.records import Effect, Item, Participant, Run


def critic_summary(run: Run, reviews: Reviews, critic: Participant) -> CriticSummary:
    def split(keyed: Iterable[tuple[str | None, Item]], order: Iterable[str] = ()) -> dict[str, Rate]:
        rates = reviews.rejection_by(critic.name, keyed)
        return {key: rates[key] for key in order if key in rates} or rates

    items, started = run.items, run.header.started
    figures = reviews.figures(critic.name, items)
    mutants = [(item.corruption, item) for item in items if item.corruption]
    labelled = [item for item in items if item.label_source == "dataset"]
    natural = [item for item in labelled if item.label == "buggy"]
    calls = reviews.by(critic.name)
    seeded = {item.id for item in items if item.seeded}
    on_mutants = cost(critic, [call.reply for call in calls if call.item_id in seeded], started)
    return CriticSummary(
        critic=critic.name,
        model=critic.model,
        catch_by_kind=split((bug.kind, item) for bug, item in mutants),
        catch_by_operator=split((bug.operator, item) for bug, item in mutants),
        catch_by_effect=split(((bug.effect, item) for bug, item in mutants), get_args(Effect)),
        catch_by_impact=split(((band(bug.impact), item) for bug, item in mutants), BANDS),
        catch_by_original=split((item.original_standing, item) for _, item in mutants),
        false_positive_by_source=split(
            (item.label_source, item) for item in items if item.label == "correct"
        ),
        natural_catch=reviews.rejection(critic.name, natural),
        natural_catch_by_error=split((error, item) for item in natural for error in set(item.errors)),
        labelled_accuracy=reviews.accuracy(critic.name, labelled),
        baseline=critic.baseline,
        balanced_accuracy=balanced_accuracy(figures.catch, figures.false_positive),
        usage=usage(critic, [c.reply for c in calls], [c.reply for c in calls if c.verdict], started),
        cost_per_catch=on_mutants / figures.catch.hits
        if on_mutants is not None and figures.catch.hits
        else None,
        **dict(figures),
    )

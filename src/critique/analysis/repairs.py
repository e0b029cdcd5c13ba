"""What critics' refined queries did to the queries that they reviewed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from critique.analysis.advice import Changes, PublishedRepairs, Repairs
from critique.analysis.explanations import ByCritic
from critique.analysis.rates import Rate, clustered_rate
from critique.records import Repair, RepairOutcome, Run

CRITICGEN = PublishedRepairs(improved=0.7317, non_degradation=0.9328, source="CriticGen, arXiv 2609.05439")


def repairs(run: Run, critics: ByCritic) -> Iterator[Repairs]:
    found = {sequel.review_key: sequel for sequel in run.sequels if isinstance(sequel, Repair)}
    for critic, reviews in critics.items():
        refined = [one for one in reviews if one.assessment.refined is not None]
        due = [one for one in refined if one.item.original_standing == "matches"]
        done = [(one, found[one.review.key]) for one in due if one.review.key in found]
        if refined:
            yield Repairs(
                critic=critic,
                mutants=_changes((one.cluster, r.outcome) for one, r in done if one.item.corruption),
                correct=_changes((one.cluster, r.outcome) for one, r in done if not one.item.corruption),
                dimensions=_changes((one.cluster, each) for one, r in done for each in r.dimensions if each),
                left_out=len(refined) - len(due),
                unfinished=len(due) - len(done),
                **dict(_changes((one.cluster, repair.outcome) for one, repair in done)),
            )


def _changes(outcomes: Iterable[tuple[Hashable, RepairOutcome]]) -> Changes:
    every = list(outcomes)
    counts = Counter(outcome for _, outcome in every)
    known = [(cluster, outcome) for cluster, outcome in every if outcome not in ("unchecked", "unusable")]

    def share(wanted: RepairOutcome) -> Rate:
        return clustered_rate((cluster, outcome == wanted) for cluster, outcome in known)

    return Changes(
        improved=share("improved"),
        unchanged=share("unchanged"),
        degraded=share("degraded"),
        non_degradation=share("degraded").complement(),
        unchecked=counts["unchecked"],
        unusable=counts["unusable"],
    )

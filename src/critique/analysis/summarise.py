"""Compute a run's summary."""

from collections import Counter
from collections.abc import Callable
from itertools import combinations

from critique.analysis.clusters import clusters
from critique.analysis.coders import coder_summary
from critique.analysis.rates import Rate
from critique.analysis.reviews import Reviews
from critique.analysis.summary import CriticSummary, Disagreement, PairSummary, Problem, Skipped, Summary
from critique.records import GROUND_TRUTH, Item, Participant, Run

CEILING = 0.95
"""When every critic catches at least this share, the bugs are too easy to rank the critics."""


def summarise(run: Run) -> Summary:
    header = run.header
    item_clusters = clusters(run)
    reviews = Reviews(run, item_clusters)
    coders = [coder.name for coder in header.coders] + [GROUND_TRUTH] * any(
        c.ground_truth for c in header.cases
    )
    items = {coder: [item for item in run.items if item.coder == coder] for coder in coders}
    names = [critic.name for critic in header.critics]
    critics = [_critic_summary(reviews, critic, run.items) for critic in header.critics]
    labels = Counter(item.label for item in run.items)
    return Summary(
        run_id=header.run_id,
        started=header.started,
        testcases=[case.name for case in header.cases],
        corruption_type=header.corrupt,
        seed=header.seed,
        iterations=header.iterations,
        critic_n=header.critic_n,
        complete=len(run.reviews) == header.planned_reviews and not any(critic.failed for critic in critics),
        items={label: labels[label] for label in ("buggy", "correct", "unknown")},
        reviews=len(run.reviews),
        at_ceiling=all((critic.catch.rate or 0) >= CEILING for critic in critics),
        pairs=[
            PairSummary(coder=coder, critic=critic, **dict(reviews.figures(critic, items[coder])))
            for coder in coders
            for critic in names
        ],
        critics=critics,
        coders=[coder_summary(run, coder, item_clusters) for coder in header.coders],
        disagreement=[
            Disagreement(coder=coder, critics=(a, b), disagree=reviews.disagreement(a, [b], items[coder]))
            for coder in coders
            for a, b in combinations(names, 2)
        ],
        skipped=_skipped(run),
        problems=_problems(run),
    )


def only_case(run: Run, name: str) -> Run:
    """The run as if it had held this one case."""
    cases = tuple(case for case in run.header.cases if case.name == name)
    items = [item for item in run.items if item.testcase == name]
    ids = {item.id for item in items}
    return Run(
        header=run.header.model_copy(update={"cases": cases}),
        queries=[query for query in run.queries if query.testcase == name],
        items=items,
        reviews=[review for review in run.reviews if review.item_id in ids],
        result_groups=[groups for groups in run.result_groups if groups.testcase == name],
    )


def _critic_summary(reviews: Reviews, critic: Participant, items: list[Item]) -> CriticSummary:
    def split(label: str, key: Callable[[Item], str | None]) -> dict[str, Rate]:
        labelled = [item for item in items if item.label == label]
        return {
            value: reviews.rejection(critic.name, [item for item in labelled if key(item) == value])
            for value in sorted(set(filter(None, map(key, labelled))))
        }

    return CriticSummary(
        critic=critic.name,
        model=critic.model,
        catch_by_effect=split("buggy", lambda item: item.corruption.effect if item.corruption else None),
        catch_by_original=split("buggy", lambda item: item.original_standing),
        false_positive_by_source=split("correct", lambda item: item.label_source),
        **dict(reviews.figures(critic.name, items)),
    )


def _skipped(run: Run) -> list[Skipped]:
    return [
        Skipped(testcase=item.testcase, coder=item.coder, iteration=item.iteration, reason=item.skipped)
        for item in sorted(run.items, key=lambda item: (item.testcase, item.coder, item.iteration))
        if item.skipped
    ]


def _problems(run: Run) -> list[Problem]:
    causes = Counter(
        [("coder", query.coder, query.reply.failure, query.error) for query in run.queries if query.error]
        + [
            ("critic", review.critic, review.reply.failure, review.error)
            for review in run.reviews
            if review.error
        ]
    )
    problems = [
        Problem.model_validate(
            {"role": role, "name": name, "failure": failure or "unparsed", "error": error, "count": count}
        )
        for (role, name, failure, error), count in causes.items()
    ]
    return sorted(problems, key=lambda problem: (-problem.count, problem.role, problem.name, problem.error))

"""What both gates share: the rates that they watch, and how they come to pass or not."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import computed_field

from critique.analysis.grouping import grouped
from critique.analysis.rates import Rate, clustered_rate
from critique.records import FORMAT_VERSION, Frozen, Item, Review, Run

Measure = Literal["catch", "natural_catch", "false_positive"]
Outcome = Literal["passed", "failed", "incomplete", "unusable"]

MEASURES: dict[Measure, str] = {
    "catch": "catch rate",
    "natural_catch": "catch rate on labelled bugs",
    "false_positive": "false-positive rate",
}
_GRAVEST_FIRST: tuple[Outcome, ...] = ("unusable", "failed", "incomplete", "passed")


class Check(Frozen):
    """One rate of one critic."""

    critic: str
    measure: Measure
    outcome: Outcome
    reason: str
    rate: Rate
    unanswered: int


class Obstacle(Frozen):
    """Why a gate cannot pass, whatever the rates are."""

    outcome: Literal["incomplete", "unusable"]
    reason: str


CheckT = TypeVar("CheckT", bound=Check, covariant=True)


class Gate(Frozen, Generic[CheckT]):
    format_version: int = FORMAT_VERSION
    obstacles: tuple[Obstacle, ...] = ()
    warnings: tuple[str, ...] = ()
    checks: tuple[CheckT, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome:
        outcomes = {part.outcome for part in self.obstacles} | {part.outcome for part in self.checks}
        return next((outcome for outcome in _GRAVEST_FIRST if outcome in outcomes), "unusable")


def measure_of(item: Item) -> Measure | None:
    if item.label == "buggy":
        return "natural_catch" if item.label_source == "dataset" else "catch"
    return "false_positive" if item.label == "correct" else None


@dataclass(frozen=True)
class Answers:
    """One critic's reviews of the items behind one rate."""

    verdicts: dict[str, list[Review]]
    """For each item's id, the reviews that gave a verdict."""
    asked: int
    rate: Rate

    @property
    def unanswered(self) -> int:
        return self.asked - self.rate.total

    def shortage(self, allowed: float) -> str | None:
        """Judged for each rate, so that answers on easy items do not make up for silence on hard ones."""
        if not self.rate.total:
            return "no review has a verdict"
        if self.unanswered / self.asked > allowed:
            return (
                f"{self.unanswered:,} of {self.asked:,} reviews have no verdict, "
                f"and --max-unanswered allows {allowed * 100:g}%"
            )
        return None


def answers(run: Run, clusters: dict[str, Hashable]) -> dict[tuple[str, Measure], Answers]:
    """For each critic, and each rate that the run has items for."""
    in_order = sorted(run.reviews, key=lambda review: review.repeat)  # not by when they came back
    reviews = grouped(((review.critic, review.item_id), review) for review in in_order)

    def gathered(critic: str, ids: Iterable[str]) -> Answers:
        verdicts = {id_: [review for review in reviews[critic, id_] if review.verdict] for id_ in ids}
        # An item that was never put to the critic, as happens in pooled runs, lacks a verdict too.
        asked = sum(len(reviews[critic, id_]) or run.header.critic_n for id_ in verdicts)
        rejections = ((clusters[id_], rejects(review)) for id_, given in verdicts.items() for review in given)
        return Answers(verdicts, asked, clustered_rate(rejections))

    ids = {measure: [item.id for item in run.items if measure_of(item) == measure] for measure in MEASURES}
    return {
        (critic.name, measure): gathered(critic.name, ids[measure])
        for critic in run.header.critics
        for measure in MEASURES
        if ids[measure]
    }


def rejects(review: Review) -> bool:
    return review.verdict == "UNSATISFACTORY"

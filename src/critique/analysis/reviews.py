"""Rates over critics' verdicts. A review without a verdict enters none of them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from critique.analysis.grades import false_positive_grade, quality_grade
from critique.analysis.rates import Rate, clustered_rate
from critique.analysis.summary import ReviewFigures
from critique.records import Item, Review, Run


class Reviews:
    def __init__(self, run: Run, clusters: dict[str, Hashable]) -> None:
        self._critics = [critic.name for critic in run.header.critics]
        self._clusters = clusters
        self._reviews: dict[tuple[str, str], list[Review]] = defaultdict(list)
        self._rejected: dict[tuple[str, str], dict[int, bool]] = defaultdict(dict)
        self._twins = {_query_of(item): item for item in run.items if item.twin}
        for review in run.reviews:
            self._reviews[review.critic, review.item_id].append(review)
            if review.verdict:
                self._rejected[review.critic, review.item_id][review.repeat] = (
                    review.verdict == "UNSATISFACTORY"
                )

    def figures(self, critic: str, items: list[Item]) -> ReviewFigures:
        catch = self.rejection(critic, [item for item in items if item.seeded])
        false_positive = self.rejection(critic, [item for item in items if item.label == "correct"])
        # Twins would move the figures over all items, which then could not be compared between runs.
        ordinary = [item for item in items if not item.twin]
        own = ((item.original_standing, item) for item in items if item.own)
        flip = self._rate(ordinary, lambda item: self._flipped(critic, item))
        others = [other for other in self._critics if other != critic]
        silent = [review for item in items for review in self._reviews[critic, item.id] if not review.verdict]
        failures = [review.reply.failure for review in silent]
        return ReviewFigures(
            catch=catch,
            miss=catch.complement(),
            quality=quality_grade(catch.complement()),
            false_positive=false_positive,
            false_positive_grade=false_positive_grade(false_positive),
            tells_apart=self._rate(items, lambda item: self._told_apart(critic, item)),
            reject_own=self.rejection_by(critic, own),
            accept=self.rejection(critic, ordinary).complement(),
            flip=flip,
            reliability=flip.complement(),
            agreement=self.disagreement(critic, others, items).complement(),
            failed=sum(failure is not None for failure in failures),
            refused=failures.count("refused"),
            cut_off=failures.count("cut_off"),
            unparsed=failures.count(None),
        )

    def rejection(self, critic: str, items: list[Item]) -> Rate:
        return self._rate(items, lambda item: self._rejected[critic, item.id].values())

    def rejection_by(self, critic: str, keyed: Iterable[tuple[str | None, Item]]) -> dict[str, Rate]:
        groups = defaultdict(list)
        for key, item in keyed:
            if key is not None:
                groups[key].append(item)
        return {key: self.rejection(critic, groups[key]) for key in sorted(groups)}

    def accuracy(self, critic: str, items: list[Item]) -> Rate:
        def right(item: Item) -> list[bool]:
            return [
                rejected == (item.label == "buggy") for rejected in self._rejected[critic, item.id].values()
            ]

        return self._rate(items, right)

    def disagreement(self, critic: str, others: list[str], items: list[Item]) -> Rate:
        """How often the critic's n-th review of an item differs from another's n-th."""

        def differences(item: Item) -> Iterable[bool]:
            mine = self._rejected[critic, item.id]
            for theirs in (self._rejected[other, item.id] for other in others):
                yield from (mine[repeat] != theirs[repeat] for repeat in mine.keys() & theirs.keys())

        return self._rate([item for item in items if not item.twin], differences)

    def _told_apart(self, critic: str, mutant: Item) -> list[bool]:
        """For each n: whether its n-th reviews accept the original and reject the mutant."""
        twin = self._twins.get(_query_of(mutant))
        if not (twin and mutant.corruption and twin.original_standing == "matches"):
            return []  # a critic is right to reject an original that has a mistake of its own
        before, after = self._rejected[critic, twin.id], self._rejected[critic, mutant.id]
        return [after[repeat] and not before[repeat] for repeat in before.keys() & after.keys()]

    def _flipped(self, critic: str, item: Item) -> list[bool]:
        verdicts = self._rejected[critic, item.id].values()
        return [len(set(verdicts)) > 1] if len(verdicts) > 1 else []

    def _rate(self, items: list[Item], observe: Callable[[Item], Iterable[bool]]) -> Rate:
        return clustered_rate((self._clusters[item.id], hit) for item in items for hit in observe(item))


def _query_of(item: Item) -> tuple[str, str, int]:
    return item.testcase, item.coder, item.iteration

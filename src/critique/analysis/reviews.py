"""Rates over critics' verdicts. A review without a verdict enters none of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter

from critique.analysis.grades import false_positive_grade, quality_grade
from critique.analysis.grouping import grouped
from critique.analysis.paired import Pair
from critique.analysis.rates import Rate, Tally, clustered_rate, tallied_rate
from critique.analysis.summary import ReviewFigures
from critique.records import Item, Review, Run

Verdicts = dict[int, bool]
"""For each repeat that has a verdict, in order: whether it rejects."""
_NONE: Verdicts = {}


class Reviews:
    def __init__(self, run: Run, clusters: dict[str, Hashable]) -> None:
        self._clusters = clusters
        self._twins = {_query_of(item): item for item in run.items if item.twin}
        self._reviews = grouped((review.critic, review) for review in run.reviews)
        self._rejected: dict[str, dict[str, Verdicts]] = defaultdict(dict)
        self._votes: dict[str, dict[int, list[bool]]] = defaultdict(dict)
        """Every critic's verdicts on an item, for each repeat."""
        for review in sorted(run.reviews, key=attrgetter("repeat")):
            if review.verdict:
                rejected = review.verdict == "UNSATISFACTORY"
                self._rejected[review.critic].setdefault(review.item_id, {})[review.repeat] = rejected
                self._votes[review.item_id].setdefault(review.repeat, []).append(rejected)

    def by(self, critic: str) -> list[Review]:
        """With or without a verdict."""
        return self._reviews[critic]

    def verdicts(self, critic: str, item: Item) -> Verdicts:
        return self._rejected[critic].get(item.id, _NONE)

    def figures(self, critic: str, items: list[Item]) -> ReviewFigures:
        mutants = [item for item in items if item.seeded]
        catch = self.rejection(critic, mutants)
        false_positive = self.rejection(critic, [item for item in items if item.label == "correct"])
        # Twins would move the figures over all items, which then could not be compared between runs.
        ordinary = [item for item in items if not item.twin]
        flip = self._rate(critic, ordinary, _flipped)
        ids = {item.id for item in items}
        failures = Counter(r.reply.failure for r in self.by(critic) if not r.verdict and r.item_id in ids)
        return ReviewFigures(
            catch=catch,
            miss=catch.complement(),
            quality=quality_grade(catch.complement()),
            false_positive=false_positive,
            false_positive_grade=false_positive_grade(false_positive),
            tells_apart=self._tells_apart(critic, mutants),
            reject_own=self.rejection_by(critic, ((i.original_standing, i) for i in items if i.own)),
            accept=self.rejection(critic, ordinary).complement(),
            flip=flip,
            reliability=flip.complement(),
            agreement=self._rate(critic, ordinary, self._agreed),
            failed=failures.total() - failures[None],
            refused=failures["refused"],
            cut_off=failures["cut_off"],
            unparsed=failures[None],
        )

    def rejection(self, critic: str, items: list[Item]) -> Rate:
        return tallied_rate(self.tallies(critic, items).values())

    def tallies(self, critic: str, items: list[Item]) -> dict[Hashable, Tally]:
        """For each cluster, the critic's rejections and verdicts."""
        return self._tallies(critic, items, lambda _, verdicts: (sum(verdicts.values()), len(verdicts)))

    def rejection_by(self, critic: str, keyed: Iterable[tuple[str | None, Item]]) -> dict[str, Rate]:
        groups = grouped((key, item) for key, item in keyed if key is not None)
        return {key: self.rejection(critic, groups[key]) for key in sorted(groups)}

    def accuracy(self, critic: str, items: list[Item]) -> Rate:
        def right(item: Item, verdicts: Verdicts) -> Tally:
            return list(verdicts.values()).count(item.label == "buggy"), len(verdicts)

        return self._rate(critic, items, right)

    def paired(self, a: str, b: str, items: list[Item]) -> list[Pair]:
        """Each critic's n-th verdict on an item, where both gave one."""
        firsts, seconds = self._rejected[a], self._rejected[b]
        return [
            (self._clusters[item.id], first, second[repeat])
            for item in items
            if (second := seconds.get(item.id))
            for repeat, first in firsts.get(item.id, _NONE).items()
            if repeat in second
        ]

    def disagreement(self, a: str, b: str, items: list[Item]) -> Rate:
        pairs = self.paired(a, b, [item for item in items if not item.twin])
        return clustered_rate((cluster, first != second) for cluster, first, second in pairs)

    def votes(self, critics: Sequence[str], items: list[Item]) -> list[tuple[Hashable, int]]:
        """How many of the critics' n-th verdicts on an item reject it, where all gave one."""
        if len(critics) == 2:  # nearly every panel, and several times as fast
            return [(cluster, a + b) for cluster, a, b in self.paired(critics[0], critics[1], items)]
        found = []
        for item in items:
            verdicts = [self.verdicts(critic, item) for critic in critics]
            for repeat in verdicts[0]:
                if all(repeat in each for each in verdicts):
                    found.append((self._clusters[item.id], sum(each[repeat] for each in verdicts)))
        return found

    def _agreed(self, item: Item, verdicts: Verdicts) -> Tally:
        """Of the other critics' n-th verdicts, those that are the same as this one's."""
        agreed = others = 0
        for repeat, rejected in verdicts.items():
            votes = self._votes[item.id][repeat]
            agreed += votes.count(rejected) - 1
            others += len(votes) - 1
        return agreed, others

    def _tells_apart(self, critic: str, mutants: list[Item]) -> Rate:
        """How often its n-th reviews accept the original and reject the mutant."""

        def told_apart(mutant: Item, after: Verdicts) -> Tally:
            twin = self._twins.get(_query_of(mutant))
            if not twin or twin.original_standing != "matches":
                return 0, 0  # a critic is right to reject an original that has a mistake of its own
            before = self.verdicts(critic, twin)
            repeats = before.keys() & after.keys()
            return sum(after[repeat] and not before[repeat] for repeat in repeats), len(repeats)

        return self._rate(critic, mutants if self._twins else [], told_apart)

    def _rate(self, critic: str, items: list[Item], count: Callable[[Item, Verdicts], Tally]) -> Rate:
        return tallied_rate(self._tallies(critic, items, count).values())

    def _tallies(
        self, critic: str, items: list[Item], count: Callable[[Item, Verdicts], Tally]
    ) -> dict[Hashable, Tally]:
        answered = self._rejected[critic]
        found: dict[Hashable, Tally] = {}
        for item in items:
            if verdicts := answered.get(item.id):
                hits, size = count(item, verdicts)
                cluster = self._clusters[item.id]
                earlier_hits, earlier = found.get(cluster, (0, 0))
                found[cluster] = earlier_hits + hits, earlier + size
        return found


def _flipped(_: Item, verdicts: Verdicts) -> Tally:
    return (len(set(verdicts.values())) - 1, 1) if len(verdicts) > 1 else (0, 0)


def _query_of(item: Item) -> tuple[str, str, int]:
    return item.testcase, item.coder, item.iteration

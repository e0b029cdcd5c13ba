"""What several calls on one item achieve together."""

from collections.abc import Callable, Hashable
from itertools import combinations
from typing import Literal

from critique.analysis.findings import Panel, SecondOpinion, TwoCalls
from critique.analysis.paired import difference
from critique.analysis.rates import Rate, clustered_rate
from critique.analysis.reviews import Reviews
from critique.records import Item

_RULES: dict[Literal["any", "majority"], Callable[[int], int]] = {
    "any": lambda members: 1,
    "majority": lambda members: members // 2 + 1,
}
"""How many rejections it takes."""

_Round = tuple[Hashable, bool, bool, bool, bool]
"""A cluster, two verdicts of one critic on an item, and two of another."""


def panels(
    reviews: Reviews, critics: list[str], models: list[str], mutants: list[Item], correct: list[Item]
) -> list[Panel]:
    """Each two critics, all the models, and all the critics. A vote counts only if every member gave one."""
    larger = [tuple(members) for members in (models, critics) if len(members) > 2]
    found = []
    for members in dict.fromkeys([*combinations(critics, 2), *larger]):
        on_mutants, on_correct = reviews.votes(members, mutants), reviews.votes(members, correct)
        for rule, quorum in _RULES.items():
            catch, false_positive = (_carried(v, quorum(len(members))) for v in (on_mutants, on_correct))
            found.append(Panel(critics=members, rule=rule, catch=catch, false_positive=false_positive))
    return found


def second_opinions(
    reviews: Reviews, critics: list[str], mutants: list[Item], correct: list[Item]
) -> list[SecondOpinion]:
    """Against each critic of a pair in turn: two critics beat their average even if one is simply better."""
    found = []
    for a, b in combinations(critics, 2):
        on_mutants, on_correct = _rounds(reviews, a, b, mutants), _rounds(reviews, a, b, correct)
        if on_mutants or on_correct:
            both = zip((a, b), (b, a), _two_calls(on_mutants), _two_calls(on_correct), strict=True)
            found += [
                SecondOpinion(critic=critic, other=other, catch=catch, false_positive=false_positive)
                for critic, other, catch, false_positive in both
            ]
    return found


def _carried(votes: list[tuple[Hashable, int]], quorum: int) -> Rate:
    return clustered_rate((cluster, rejections >= quorum) for cluster, rejections in votes)


def _rounds(reviews: Reviews, a: str, b: str, items: list[Item]) -> list[_Round]:
    rounds = []
    for item in items:
        if len(reviews.verdicts(a, item)) > 1:
            pairs = reviews.paired(a, b, [item])
            for (cluster, a1, b1), (_, a2, b2) in zip(pairs[::2], pairs[1::2], strict=False):
                rounds.append((cluster, a1, a2, b1, b2))
    return rounds


def _two_calls(rounds: list[_Round]) -> list[TwoCalls]:
    """For the first critic and for the second. A round's four calls make two mixed pairs, and one of each."""
    mixed = [(cluster, either) for cluster, a1, a2, b1, b2 in rounds for either in (a1 or b1, a2 or b2)]
    mixed_rate = clustered_rate(mixed)

    def against(twice: list[tuple[Hashable, bool]]) -> TwoCalls:
        gain = difference((cluster, either, twice[n // 2][1]) for n, (cluster, either) in enumerate(mixed))
        return TwoCalls(twice=clustered_rate(twice), mixed=mixed_rate, gain=gain)

    return [
        against([(cluster, a1 or a2) for cluster, a1, a2, _, _ in rounds]),
        against([(cluster, b1 or b2) for cluster, _, _, b1, b2 in rounds]),
    ]

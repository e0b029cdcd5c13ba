"""Pair the better answers to a prompt with the worse ones."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, islice
from typing import NamedTuple

from critique.export.examples import Example, Reason, Wishes
from critique.providers.protocol import Prompt

LEAST_CHOSEN, LEAST_GAP = 4, 1


@dataclass(eq=False)
class Answer:
    """One text, however many records have it as their answer to a prompt."""

    id: str
    text: str
    records: int = 0
    composites: list[Fraction] = field(default_factory=list)
    may_win: bool = True
    may_lose: bool = True
    """No score overrules the oracle, or an automatic check."""
    unused: Reason = Reason.unpaired
    """Why it is left out, if it ends in no pair."""


class Pair(NamedTuple):
    chosen: Answer
    rejected: Answer
    evidence: str


@dataclass
class Question:
    text: str
    prompt: Prompt
    answers: dict[str, Answer] = field(default_factory=dict)
    proven: list[Pair] = field(default_factory=list)

    def answer(self, key: str, text: str) -> Answer:
        """White space at either end makes no other answer."""
        return self.answers.setdefault(text.strip(), Answer(key, text))


def preferences(questions: Iterable[Question], wishes: Wishes) -> tuple[list[Example], Counter[Reason]]:
    examples: list[Example] = []
    left_out: Counter[Reason] = Counter()
    for question in questions:
        answers = list(question.answers.values())
        if wishes.too_long(question.prompt):
            left_out[Reason.too_long] += sum(answer.records for answer in answers)
            continue
        pairs = {pair[:2]: pair for pair in question.proven if pair.chosen.may_win}
        scored = (pair for pair in _scored_pairs(answers) if pair[:2] not in pairs)
        pairs |= {pair[:2]: pair for pair in islice(scored, wishes.max_pairs)}
        examples += (_example(question, pair) for pair in pairs.values())
        used = {answer for both in pairs for answer in both}
        for answer in answers:
            if answer in used:
                left_out[Reason.duplicate] += max(answer.records - 1, 0)
            else:
                left_out[answer.unused] += answer.records
    return examples, left_out


def _scored_pairs(answers: Sequence[Answer]) -> Iterator[Pair]:
    """Every pair, in an order that spreads the first ones over as many answers as it can."""
    means = {answer: _mean(answer.composites) for answer in answers if answer.composites}
    ranked = sorted(means, key=means.__getitem__, reverse=True)
    good = [answer for answer in ranked if answer.may_win and means[answer] >= LEAST_CHOSEN]
    bars = [LEAST_GAP - means[answer] for answer in good]  # negated, so that they rise
    # Each worse answer, with how many of the good ones are far enough above it.
    worse = [(each, n) for each in ranked[::-1] if each.may_lose and (n := bisect_right(bars, -means[each]))]
    winners = good[: max((betters for _, betters in worse), default=0)]
    for answer in (*winners, *(each for each, _ in worse)):
        answer.unused = Reason.over_max_pairs
    for turn in count():
        if not (worse := [(each, betters) for each, betters in worse if betters > turn]):
            return
        for place, (rejected, betters) in enumerate(worse):
            yield Pair(good[(place + turn) % betters], rejected, "scores")


def _mean(composites: Sequence[Fraction]) -> Fraction:
    return composites[0] if len(composites) == 1 else sum(composites, Fraction()) / len(composites)


def _example(question: Question, pair: Pair) -> Example:
    about = {"chosen_id": pair.chosen.id, "rejected_id": pair.rejected.id, "evidence": pair.evidence}
    replies = {"chosen": pair.chosen.text, "rejected": pair.rejected.text}
    return Example(question.text, question.prompt, replies, about)

"""The calls, tokens and dollars that some jobs will take, from the prompts that they would send."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from math import fsum
from statistics import fmean
from typing import NamedTuple

from critique.analysis.grouping import grouped
from critique.analysis.prices import Caller
from critique.coders.model import ModelCoder
from critique.coders.protocol import Coder
from critique.critics.protocol import Critic
from critique.critics.styles.critic import StyledCritic
from critique.critics.verdict import VerdictCritic
from critique.providers.model import Ask, Model
from critique.providers.protocol import Prompt
from critique.records import Reply, Role
from critique.records.estimates import Ahead, Amount, Estimate
from critique.run.account import Account, most_tokens

BYTES_PER_TOKEN = 3.3
"""Recorded reviews of SQL have 2.9 for claude-sonnet-4-6 and 3.9 for gpt-5.4."""
_REPLY_TOKENS = {
    None: 30,
    "verdict": 50,
    "reasoned": 200,
    "grade": 150,
    "scores": 200,
    "errors": 300,
    "rubric": 700,
}
_REASONING_TOKENS = 1000
_CORRECTION_TOKENS = 1000
_REPLIES_TO_GO_BY = 5


class Span(NamedTuple):
    expected: float
    most: int

    def times(self, number: int) -> "Span":
        return Span(self.expected * number, self.most * number)


class Jobs(NamedTuple):
    """Reviews, or queries to write, that are all much like one."""

    role: Role
    who: Coder | Critic
    one: Callable[[Ask], Awaitable[object]]
    """Does that one. It is stopped at its first call."""
    number: Span
    text: str = ""
    """What a reply may write out in full: a coder's query, or a critic's refinement."""
    unwritten: Span = Span(0, 0)
    """Tokens in the others' prompts, beyond those in that one's."""


class _Use(NamedTuple):
    calls: float
    tokens_in: float | None = None
    tokens_out: float | None = None
    cost: float | None = None


class Forecast:
    """It makes no call and needs no key."""

    def __init__(self, account: Account, max_cost: float | None, batch: bool) -> None:
        self._account = account
        self._max_cost = max_cost
        self._batch = batch
        self._uses: dict[Caller, list[tuple[_Use, _Use]]] = {caller: [] for caller in account.prices}
        self._replies: defaultdict[Caller, list[int]] = defaultdict(list)
        lengths = grouped(
            (caller, r.tokens_out) for caller, r in account.paid if r.tokens_out and not r.failure
        )
        self._seen = {
            caller: fmean(seen) for caller, seen in lengths.items() if len(seen) >= _REPLIES_TO_GO_BY
        }
        self._retries = False

    async def add(self, jobs: Jobs) -> None:
        participant = jobs.who.participant
        caller = jobs.role, participant.name
        if participant.baseline or not jobs.number.most:
            return
        prices = self._account.prices[caller]
        tariff = prices.tariff(self._batched(caller))
        first = None if caller in self._account.plugins else await _first_call(jobs.one)
        if first is None:
            cost = 0.0 if tariff and tariff.free else None
            self._uses[caller].append(
                (_Use(jobs.number.expected, cost=cost), _Use(jobs.number.most, cost=cost))
            )
            return
        expected = _use(
            jobs.number.expected, self._expected_calls(jobs, *first), tariff.cost if tariff else None
        )
        most = _use(jobs.number.most, self._most_calls(jobs, *first), tariff.most if tariff else None)
        self._uses[caller].append((expected, most))

    def estimate(self, assumptions: Iterable[str] = ()) -> Estimate:
        rows = tuple(
            Ahead(
                role=role,
                name=name,
                model=self._account.prices[role, name].model,
                batched=self._batched((role, name)),
                expected=_total([expected for expected, _ in uses]),
                at_most=_total([most for _, most in uses]),
            )
            for (role, name), uses in self._uses.items()
        )
        return Estimate(
            participants=rows,
            expected=_total([_Use(**dict(row.expected)) for row in rows]),
            at_most=_total([_Use(**dict(row.at_most)) for row in rows]),
            spent=self._account.spent(),
            max_cost=self._max_cost,
            assumptions=(*assumptions, *self._assumptions()),
        )

    def _batched(self, caller: Caller) -> bool:
        return self._batch and caller[0] == "critic" and caller not in self._account.plugins

    def _expected_calls(self, jobs: Jobs, model: Model, prompt: Prompt) -> list[tuple[int, int]]:
        """Tokens in and out, for each call of one job. A later call is shown the reply to the one before."""
        caller, style = (jobs.role, jobs.who.participant.name), jobs.who.participant.style
        usual = _REPLY_TOKENS.get(style, 200) + _reasoning(model)
        usual += tokens(jobs.text) * (style in (None, "rubric"))
        reply = min(round(self._seen.get(caller, usual)), model.output_limit(prompt))
        self._replies[caller].append(reply)
        said = (
            prompt.system,
            *(turn["content"] for turn in prompt.messages()),
            json.dumps(prompt.shape or ""),
        )
        asked = tokens("".join(said)) + round(jobs.unwritten.expected)
        return [(asked + n * reply, reply) for n in range(_stages(jobs.who))]

    def _most_calls(self, jobs: Jobs, model: Model, prompt: Prompt) -> list[tuple[int, int]]:
        asked, limit = most_tokens(model, prompt)
        asked += jobs.unwritten.most
        if not isinstance(jobs.who, StyledCritic):
            return [(asked, limit)]
        self._retries = True
        # A later stage has its own instructions and shape, and the reply to the stage before.
        template = jobs.who.style.template
        stage = limit + len(template.user.encode()) + len(json.dumps(template.shape))
        firsts = [asked + n * stage for n in range(_stages(jobs.who))]
        return [(first + retry, limit) for first in firsts for retry in (0, limit + _CORRECTION_TOKENS)]

    def _assumptions(self) -> Iterator[str]:
        if lengths := [
            f"{round(fmean(replies)):,} for the {role} {name}"
            + " (its mean so far)" * ((role, name) in self._seen)
            for role, name in self._uses
            if (replies := self._replies[role, name])
        ]:
            yield (
                f"Expected: {BYTES_PER_TOKEN} bytes to a token, no saving from the prompt cache, and "
                f"replies of this many tokens: {', '.join(lengths)}. A model that reasons can take far more."
            )
            retries = " Each first reply of a style is invalid, and is asked for again." * self._retries
            yield f"At most: a token for each byte, and every reply runs to its output limit.{retries}"
        for (role, name), uses in self._uses.items():
            if any(expected.cost is None for expected, _ in uses):
                plugin = (role, name) in self._account.plugins
                cause = "it is a plug-in" if plugin else "give it a `price` in critique.toml"
                yield f"The cost of the {role} {name} is unknown: {cause}."


def tokens(text: str) -> int:
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def longest_reply(who: Coder | Critic) -> int | None:
    """In tokens. None for a baseline or a plug-in."""
    return who.model.max_tokens if isinstance(who, ModelCoder | VerdictCritic | StyledCritic) else None


async def _first_call(job: Callable[[Ask], Awaitable[object]]) -> tuple[Model, Prompt] | None:
    calls = []

    async def ask(model: Model, prompt: Prompt) -> Reply:
        calls.append((model, prompt))
        return Reply(failure="error", error="a dry run")

    await job(ask)
    return calls[0] if calls else None


def _stages(who: Coder | Critic) -> int:
    return who.calls if isinstance(who, StyledCritic) else 1


def _reasoning(model: Model) -> int:
    if budget := model.tuning.thinking_budget:
        return budget // 2
    return _REASONING_TOKENS * (model.tuning.reasoning_effort not in (None, "none", "minimal"))


def _use(jobs: float, calls: Sequence[tuple[int, int]], cost: Callable[[int, int], float] | None) -> _Use:
    tokens_in, tokens_out = map(sum, zip(*calls, strict=True))
    dollars = jobs * fsum(cost(*call) for call in calls) if cost else None
    return _Use(jobs * len(calls), jobs * tokens_in, jobs * tokens_out, dollars)


def _total(uses: Sequence[_Use]) -> Amount:
    calls, tokens_in, tokens_out, cost = (
        None if None in column else fsum(column) for column in zip(_Use(0, 0, 0, 0), *uses, strict=True)
    )
    return Amount(
        calls=round(calls or 0),
        tokens_in=None if tokens_in is None else round(tokens_in),
        tokens_out=None if tokens_out is None else round(tokens_out),
        cost=cost,
    )

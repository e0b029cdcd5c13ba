"""Did a critic get worse on the same items, beyond noise? docs/ci.md explains the test."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from critique.analysis.clusters import clusters
from critique.analysis.gate import MEASURES, Check, Gate, Measure, Outcome, answers, rejects
from critique.analysis.grouping import grouped
from critique.analysis.pairing import Pair, caveats, obstacles, paired_critics
from critique.analysis.permutation import Weighted, adjusted_p, collapse_p, sign_flip_test, step_down
from critique.analysis.rates import Rate, share_interval
from critique.phrases import listed
from critique.records import Frozen, Item, Run

FALSE_ALARMS = 0.035
"""The most often that the sign-flip tests fail unchanged critics, over all their rates together."""
_FALSE_COLLAPSES = 0.008
"""The same for a second rule, without which a critic could reject all five references and pass."""
_WEIGHTS: dict[Measure, int] = {"catch": 2, "natural_catch": 1, "false_positive": 1}
"""Shares of that budget. With equal ones, two critics' falls from 90% to 75% would be missed too often."""
_COARSE = 0.25
"""A base run that cannot show a change of this size earns a warning."""
_MORE_ITEMS = {
    "catch": "more cases, or with --corrupt each",
    "natural_catch": "more queries that are labelled wrong",
    "false_positive": "more cases, or with --rewrites",
}


class Flip(Frozen):
    """An item on which the share of rejections changed."""

    item_id: str
    testcase: str
    operator: str | None
    description: str
    worse: bool
    rejected_before: tuple[int, int]
    """Rejections, and verdicts."""
    rejected_after: tuple[int, int]
    reason: str | None
    """The critic's, in the new run."""


class PairedCheck(Check):
    base_critic: str
    base_rate: Rate
    base_unanswered: int
    items: int
    """How many have a verdict in both runs. The fields below are over these."""
    flips: tuple[Flip, ...]
    model: str | None = None
    """As it was asked for. A baseline critic has none."""
    base_model: str | None = None
    change: float | None = None
    """The mean over items of the new rate less the old."""
    change_interval: tuple[float, float] | None = None
    """95%, for this rate alone. Like the test, it takes the items as given, and each as one observation."""
    p_value: float | None = None
    """Adjusted for the gate's other tests."""
    smallest_change: float | None = None
    """The least worsening that would fail, at the noise seen. None if none could."""


def compare_runs(
    base: Run, new: Run, max_unanswered: float, only: Sequence[str], renamed: Mapping[str, str]
) -> Gate[PairedCheck]:
    """`only` restricts the critics, unless it is empty. `renamed` maps the base run's names to new ones."""
    if found := obstacles(base, new, only, renamed):
        return Gate(obstacles=found)
    before, after = (answers(run, clusters(run)) for run in (base, new))
    pairs = [
        Pair(old, name, measure, before[old, measure], after[name, measure])
        for old, name in paired_critics(base, only, renamed).items()
        for measure in MEASURES
        if (old, measure) in before
    ]
    tests = {
        n: (sign_flip_test(pair.even_changes), _WEIGHTS[pair.measure])
        for n, pair in enumerate(pairs)
        if not pair.shortage(max_unanswered)
    }
    p_values = dict(zip(tests, step_down(list(tests.values())), strict=True))
    items = {item.id: item for item in base.items}
    base_models, models = ({c.name: c.model for c in run.header.critics} for run in (base, new))
    checks = []
    for n, pair in enumerate(pairs):
        asked = base_models[pair.base_critic], models[pair.critic]
        check = _untested(pair, items, asked, pair.shortage(max_unanswered) or "")
        rivals = [test for other, test in tests.items() if other != n and p_values[other] > FALSE_ALARMS]
        checks.append(_tested(check, pair, p_values[n], rivals, len(tests)) if n in tests else check)
    warnings = (*_blind_spots(checks), *caveats(base, new, only, renamed))
    return Gate(checks=tuple(checks), warnings=warnings)


def _untested(
    pair: Pair, items: Mapping[str, Item], models: tuple[str | None, str | None], reason: str
) -> PairedCheck:
    worst_first = sorted(pair.changes, key=lambda id_: (-pair.changes[id_], items[id_].testcase, id_))
    return PairedCheck(
        critic=pair.critic,
        base_critic=pair.base_critic,
        base_model=models[0],
        model=models[1],
        measure=pair.measure,
        outcome="incomplete",
        reason=reason,
        rate=pair.after.rate,
        base_rate=pair.before.rate,
        unanswered=pair.after.unanswered,
        base_unanswered=pair.before.unanswered,
        items=len(pair.wrong),
        flips=tuple(_flip(pair, items[id_]) for id_ in worst_first),
    )


def _tested(check: PairedCheck, pair: Pair, p: float, rivals: Sequence[Weighted], tests: int) -> PairedCheck:
    net = sum(pair.changes.values())
    p = min(p, _collapse(float(net), pair, tests))
    outcome: Outcome = "failed" if p <= FALSE_ALARMS and net > 0 else "passed"
    change = float((net if pair.measure == "false_positive" else -net) / check.items)
    moved = f"{'rose' if change > 0 else 'fell'} by {abs(change) * 100:.1f} points" if net else "is unchanged"
    if net > 0:
        moved += f", {'beyond' if outcome == 'failed' else 'within'} noise (p = {p:.2g})"
    fewest = _fewest_flips(pair, rivals, tests)
    # `fewest` counts whole items. The change that was seen bounds it: from above if that failed, else below.
    needed = min(fewest, net) if outcome == "failed" else max(fewest, math.floor(net) + 1)
    return check.model_copy(
        update={
            "outcome": outcome,
            "reason": f"the {MEASURES[pair.measure]} {moved}",
            "change": change,
            "change_interval": _interval(change, pair),
            "p_value": p,
            "smallest_change": float(needed / check.items) if needed <= pair.room + 1e-9 else None,
        }
    )


def _interval(change: float, pair: Pair) -> tuple[float, float]:
    """A change runs from -1 to 1. Moved to run from 0 to 1, it takes a rate's interval."""
    items = len(pair.wrong)
    variance = max(float(sum(each**2 for each in pair.changes.values()) / items) - change**2, 0)
    low, high = share_interval((change + 1) / 2, items, variance / 4)
    return 2 * low - 1, 2 * high - 1


def _collapse(net: float, pair: Pair, tests: int) -> float:
    """Scaled to the main budget, so that one p-value tells whether either rule fails the gate."""
    return collapse_p(net, len(pair.wrong)) * tests * FALSE_ALARMS / _FALSE_COLLAPSES


def _fewest_flips(pair: Pair, rivals: Sequence[Weighted], tests: int) -> int:
    """How many items must go from right to wrong to fail the gate, on top of changes that cancel out."""
    worse, better = ([abs(c) for c in pair.even_changes if c * sign > 0] for sign in (1, -1))
    noise = [change * sign for change in min(worse, better, key=sum) for sign in (1, -1)]

    def fails(flips: int) -> bool:
        evidence = sign_flip_test([*noise, *[Fraction(1)] * flips])
        p = adjusted_p((evidence, _WEIGHTS[pair.measure]), rivals)
        return min(p, _collapse(flips, pair, tests)) <= FALSE_ALARMS

    enough = 8
    while not fails(enough):
        enough *= 2
    return bisect_left(range(enough), True, key=fails)


def _flip(pair: Pair, item: Item) -> Flip:
    old, new = pair.before.verdicts[item.id], pair.after.verdicts[item.id]
    worse, bug = pair.changes[item.id] > 0, item.corruption
    label = ", ".join(item.errors) or f"{item.label} ({item.label_source})"
    return Flip(
        item_id=item.id,
        testcase=item.testcase,
        operator=bug.operator if bug else None,
        description=bug.description if bug else label,
        worse=worse,
        rejected_before=(sum(map(rejects, old)), len(old)),
        rejected_after=(sum(map(rejects, new)), len(new)),
        reason=next(review.reason for review in new if pair.is_wrong(review) == worse),
    )


def _blind_spots(checks: Sequence[PairedCheck]) -> Iterator[str]:
    """What holds for several critics is said once."""
    passed = [check for check in checks if check.outcome == "passed"]
    found = grouped(((text, c.measure), c.critic) for c in passed for text in _doubts(c))
    for (text, measure), critics in found.items():
        yield text.format(f"the {MEASURES[measure]} of {listed(critics)}")


def _doubts(check: PairedCheck) -> Iterator[str]:
    """Templates, in which `{}` stands for a rate and its critics."""
    advice = f"Record one with {_MORE_ITEMS[check.measure]}."
    at_worst = check.base_rate.rate == (1 if check.measure == "false_positive" else 0)
    if at_worst and 0.5**check.items <= FALSE_ALARMS:
        yield "In the base run, {} is as bad as it can be, so it cannot fail."
    elif check.smallest_change is None:
        yield f"BASE RUN TOO SMALL: no change in {{}} could fail the gate. {advice}"
    elif check.smallest_change > _COARSE:
        points = f"{check.smallest_change * 100:.0f} points"
        yield f"Small base run: {{}} must worsen by {points} to fail the gate. {advice}"
    if lost := check.unanswered + check.base_unanswered:
        yield f"Reviews with no verdict are left out of {{}}, and may hide a change: {lost:,}."

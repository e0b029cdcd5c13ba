"""What the baselines make of a run's items, for the chart of a run that had none. Nothing is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from critique.analysis.summarise import summarise
from critique.analysis.summary import CriticSummary
from critique.critics.baseline import BaselineCritic
from critique.critics.dryrun import dryrun_critic
from critique.critics.lint import lint_critic
from critique.critics.protocol import Brief
from critique.errors import InputError
from critique.oracle.sandbox import Sandbox
from critique.records import Case, Item, Review, Run
from critique.run.planning.base_run import stored_cases

MOST_ITEMS = 200
"""More would keep a page waiting for longer than a few seconds."""


def absent_baselines(run: Run) -> list[CriticSummary]:
    """Each reviews, once, the labelled items that got a verdict. One that cannot do them all is left out."""
    answered = {review.item_id for review in run.reviews if review.verdict}
    items = [item for item in run.items if item.id in answered and item.label != "unknown"]
    taken = any(critic.name in ("lint", "dryrun") for critic in run.header.critics)
    if taken or any(part.recording for part in run.runs) or not 0 < len(items) <= MOST_ITEMS:
        return []
    found = []
    with Sandbox() as sandbox:
        for critic, need_rows in ((lint_critic(sandbox), False), (dryrun_critic(sandbox), True)):
            try:
                cases = stored_cases(run, need_rows)
            except InputError:  # the user's own rows are not on this machine
                continue
            reviews = asyncio.run(_reviews(critic, cases, items))
            if all(review.verdict for review in reviews):
                header = run.header.model_copy(update={"critics": (critic.participant,), "thresholds": None})
                found += summarise(replace(run, header=header, reviews=reviews, steps=[], sequels=[])).critics
    return found


async def _reviews(critic: BaselineCritic, cases: Sequence[Case], items: Sequence[Item]) -> list[Review]:
    named = {case.name: case for case in cases}

    async def review(item: Item) -> Review:
        case = named[item.testcase]
        answer = await critic.check(Brief(case.schema, case.task, item.sql))
        return Review(item_id=item.id, critic=critic.participant.name, repeat=0, **answer._asdict())

    return await asyncio.gather(*map(review, items))

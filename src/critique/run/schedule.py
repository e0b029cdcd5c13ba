"""Every call of a run, each made as soon as what it needs has arrived."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from critique.coders.protocol import Coder
from critique.critics.protocol import Brief, Critic
from critique.errors import LimitError, SandboxError
from critique.oracle.checks import group_by_results
from critique.oracle.sandbox import Sandbox
from critique.records import Case, Entry, Header, Item, Query, ResultGroups, Review
from critique.run.cast import Cast
from critique.run.items import coder_item, reference_item


@dataclass(frozen=True)
class Schedule:
    header: Header
    cases: Sequence[Case]
    cast: Cast
    sandbox: Sandbox
    record: Callable[[Entry], None]

    async def execute(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for case in self.cases:
                    for coder in self.cast.coders:
                        tasks.create_task(self._iterations(case, coder, tasks))
                    if case.ground_truth:
                        self._put_to_critics(case, reference_item(case), tasks)
        except ExceptionGroup as group:
            raise group.exceptions[0] from None  # the first one cancelled the rest
        finally:
            await self.cast.close()

    async def _iterations(self, case: Case, coder: Coder, tasks: asyncio.TaskGroup) -> None:
        iterations = (self._iteration(case, coder, n, tasks) for n in range(self.header.iterations))
        items = await asyncio.gather(*map(tasks.create_task, iterations))
        ran = [item for item in items if item and item.original_standing in ("matches", "differs")]
        if len(ran) > 1:
            with suppress(LimitError, SandboxError):  # then the summary has no figure for this case
                await self._group_by_results(case, coder, ran)

    async def _iteration(
        self, case: Case, coder: Coder, iteration: int, tasks: asyncio.TaskGroup
    ) -> Item | None:
        name = coder.participant.name
        reply, sql, error = await coder.write(case, iteration)
        self.record(
            Query(testcase=case.name, coder=name, iteration=iteration, sql=sql, error=error, reply=reply)
        )
        if sql is None:
            return None
        item = await coder_item(self.sandbox, self.header, case, name, iteration, sql)
        self._put_to_critics(case, item, tasks)
        return item

    def _put_to_critics(self, case: Case, item: Item, tasks: asyncio.TaskGroup) -> None:
        self.record(item)
        brief = Brief(case.schema, case.task, item.sql)
        for repeat in range(self.header.critic_n):
            for critic in self.cast.critics:
                tasks.create_task(self._review(critic, brief, item.id, repeat))

    async def _review(self, critic: Critic, brief: Brief, item_id: str, repeat: int) -> None:
        answer = await critic.review(brief)
        self.record(
            Review(item_id=item_id, critic=critic.participant.name, repeat=repeat, **answer._asdict())
        )

    async def _group_by_results(self, case: Case, coder: Coder, items: list[Item]) -> None:
        matching = [item.iteration for item in items if item.original_standing == "matches"]
        others = {item.iteration: item.original for item in items if item.original_standing == "differs"}
        groups = [matching, *await self.sandbox.call(group_by_results, case.schema, others)]
        found = tuple(tuple(group) for group in groups if group)
        self.record(ResultGroups(testcase=case.name, coder=coder.participant.name, groups=found))

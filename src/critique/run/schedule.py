"""Every call of a run, each made as soon as what it needs has arrived."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from critique.coders.protocol import Coder
from critique.critics.protocol import Brief, Critic
from critique.errors import LimitError, SandboxError
from critique.oracle.checks import group_by_results
from critique.oracle.sandbox import Sandbox
from critique.providers.model import Model
from critique.records import Case, End, Entry, Header, Item, Query, ResultGroups, Review, Run, Shortfall
from critique.run.cast import Cast
from critique.run.items import coder_items, labelled_items, reference_item, rewrite_item


@dataclass(frozen=True)
class Schedule:
    header: Header
    cases: Sequence[Case]
    cast: Cast
    sandbox: Sandbox
    record: Callable[[Entry], None]
    cases_at_once: int
    """With every case open at once, no critic would start until the coders had been through them all."""
    stored: Mapping[str, Run] | None = None
    """For each case, its part of an earlier run, whose items are reviewed in place of new ones."""

    async def execute(self) -> None:
        # A worker keeps only a few schemas loaded, so the cases of one go together.
        waiting = iter(sorted(self.cases, key=lambda case: case.schema.name))
        try:
            async with asyncio.TaskGroup() as lanes:
                for _ in range(min(self.cases_at_once, len(self.cases))):
                    lanes.create_task(self._one_after_another(waiting))
            self.record(End())
        except ExceptionGroup as group:
            raise _first(group) from None  # the first one cancelled the rest
        finally:
            await self.cast.close()

    async def _one_after_another(self, waiting: Iterator[Case]) -> None:
        for case in waiting:
            async with asyncio.TaskGroup() as tasks:
                if self.stored:
                    self._stored_items(case, self.stored[case.name], tasks)
                else:
                    self._new_items(case, tasks)

    def _stored_items(self, case: Case, earlier: Run, tasks: asyncio.TaskGroup) -> None:
        entries: list[Entry] = [*earlier.queries, *earlier.result_groups, *earlier.shortfalls]
        for entry in entries:
            self.record(entry)
        for item in earlier.items:
            self._put_to_critics(case, item, tasks)

    def _new_items(self, case: Case, tasks: asyncio.TaskGroup) -> None:
        for coder in self.cast.coders if case.reference else ():
            tasks.create_task(self._iterations(case, coder, tasks))
        if case.ground_truth:
            self._put_to_critics(case, reference_item(case), tasks)
            tasks.create_task(self._rewrites(case, tasks))
        for item in labelled_items(case):
            self._put_to_critics(case, item, tasks)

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
        """One of the query's items, all of which have the same original."""
        name = coder.participant.name
        reply, sql, error = await coder.write(case, iteration, Model.complete)
        self.record(
            Query(testcase=case.name, coder=name, iteration=iteration, sql=sql, error=error, reply=reply)
        )
        if sql is None:
            return None
        items = await coder_items(self.sandbox, self.header, case, name, iteration, sql)
        for item in items:
            self._put_to_critics(case, item, tasks)
        return items[0]

    async def _rewrites(self, case: Case, tasks: asyncio.TaskGroup) -> None:
        rewrites = self.cast.rewriter.distinct_rewrites(case)
        for found in range(self.header.rewrites):
            try:
                sql = await anext(rewrites)
            except (StopAsyncIteration, LimitError, SandboxError) as error:
                reason = str(error) or "no other spelling was found"
                self.record(Shortfall(testcase=case.name, found=found, reason=reason))
                return
            self._put_to_critics(case, rewrite_item(case, found + 1, sql), tasks)

    def _put_to_critics(self, case: Case, item: Item, tasks: asyncio.TaskGroup) -> None:
        self.record(item)
        brief = Brief(case.schema, case.task, item.sql)
        for repeat in range(self.header.critic_n):
            for critic in self.cast.critics:
                tasks.create_task(self._review(critic, brief, item.id, repeat))

    async def _review(self, critic: Critic, brief: Brief, item_id: str, repeat: int) -> None:
        answer = await critic.review(brief, Model.complete)
        self.record(
            Review(item_id=item_id, critic=critic.participant.name, repeat=repeat, **answer._asdict())
        )

    async def _group_by_results(self, case: Case, coder: Coder, items: list[Item]) -> None:
        matching = [item.iteration for item in items if item.original_standing == "matches"]
        others = {item.iteration: item.original for item in items if item.original_standing == "differs"}
        groups = [matching, *await self.sandbox.call(group_by_results, case.schema, others)]
        found = tuple(tuple(group) for group in groups if group)
        self.record(ResultGroups(testcase=case.name, coder=coder.participant.name, groups=found))


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error

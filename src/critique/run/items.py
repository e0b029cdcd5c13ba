"""Turn a query into the item that every critic will see."""

import asyncio

from critique.corrupt.mutate import Mutation, mutations
from critique.errors import LimitError, SandboxError
from critique.oracle.checks import standing
from critique.oracle.sandbox import Sandbox
from critique.records import GROUND_TRUTH, Case, Header, Item, Standing
from critique.seeds import digest


def reference_item(case: Case) -> Item:
    return Item(
        id=_item_id(case, GROUND_TRUTH, 0, case.reference),
        testcase=case.name,
        coder=GROUND_TRUTH,
        iteration=0,
        sql=case.reference,
        original=case.reference,
        label="correct",
        label_source="reference",
        original_standing="matches",
    )


async def coder_item(
    sandbox: Sandbox, header: Header, case: Case, coder: str, iteration: int, sql: str
) -> Item:
    async def corrupted() -> Mutation:
        if header.corrupt is None:
            return Mutation()
        try:
            return (
                await sandbox.call(mutations, case, sql, header.corrupt, None, header.seed, coder, iteration)
            )[0]
        except (LimitError, SandboxError) as error:
            return Mutation(skipped=str(error))

    async def compared() -> Standing:
        try:
            return await sandbox.call(standing, case.schema, sql, case.reference)
        except (LimitError, SandboxError):
            return "unchecked"

    mutation, original_standing = await asyncio.gather(corrupted(), compared())
    shown = mutation.mutant or sql
    return Item(
        id=_item_id(case, coder, iteration, shown),
        testcase=case.name,
        coder=coder,
        iteration=iteration,
        sql=shown,
        original=sql,
        label="buggy" if mutation.corruption else "unknown",
        label_source="witness" if mutation.corruption else None,
        original_standing=original_standing,
        corruption=mutation.corruption,
        skipped=mutation.skipped,
    )


def _item_id(case: Case, coder: str, iteration: int, sql: str) -> str:
    return digest(case.name, coder, iteration, sql)[:16]

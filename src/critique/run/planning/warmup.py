"""Load what a run will need later while it waits for its first replies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module

from critique.errors import InputError
from critique.oracle.sandbox import Sandbox
from critique.records import Schema
from critique.run.jobs.places import by_schema
from critique.run.planning.plan import Plan
from critique.run.planning.preflight import check_reference

_FOR_THE_SUMMARY = ("scipy.special", "genai_prices.data")
_SECONDS_TO_SEND = 0.3
"""An import competes with the event loop, so the first calls go out before it starts."""


@asynccontextmanager
async def warming_up(planned: Plan, sandbox: Sandbox) -> AsyncIterator[None]:
    header = planned.header
    if not header.items_from and not all(coder.baseline for coder in header.coders):
        first = by_schema(planned.cases)[0]
        for _ in range(min(sandbox.size, header.planned_queries)):
            sandbox.submit(_warm_worker, first.schema, first.reference)
    loading = asyncio.create_task(_load(planned))
    try:
        yield
    finally:
        loading.cancel()


def _warm_worker(schema: Schema, reference: str) -> None:
    import_module("critique.corrupt.mutate")
    check_reference(schema, reference)


async def _load(planned: Plan) -> None:
    """One thing at a time, in the order of need: two imports at once would each take twice as long."""
    if all(one.baseline for one in (*planned.header.coders, *planned.header.critics)):
        return
    with suppress(InputError, ImportError):  # whatever needs it will say so
        for provider in planned.cast.providers:
            await provider.client()
        await asyncio.sleep(_SECONDS_TO_SEND)
        for module in _FOR_THE_SUMMARY:
            await asyncio.to_thread(import_module, module)

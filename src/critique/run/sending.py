"""How a run's calls reach their providers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from critique.records import Reply
from critique.run.calls import Call, Send


@asynccontextmanager
async def sending() -> AsyncIterator[Send]:
    yield _directly


async def _directly(call: Call) -> Reply:
    return await call.model.complete(call.prompt)

"""Call a provider with no run around it."""

import asyncio
from contextlib import asynccontextmanager

from critique.providers.credentials import Environment
from critique.providers.model import Model
from critique.providers.protocol import Prompt
from critique.providers.provider import Provider
from critique.providers.retries import Limits
from critique.providers.vendors import VENDORS

PROMPT = Prompt("s", "u")


@asynccontextmanager
async def connected(name, concurrency=1, **limits):
    provider = Provider(VENDORS[name], Limits(concurrency, **limits))
    provider.connect(Environment().credentials(VENDORS[name]))
    try:
        yield provider
    finally:
        await provider.close()


def ask(name, times=1, prompt=PROMPT, **limits):
    async def calls():
        async with connected(name, **limits) as provider:
            return await asyncio.gather(*(Model(provider, "m").complete(prompt) for _ in range(times)))

    return asyncio.run(calls())

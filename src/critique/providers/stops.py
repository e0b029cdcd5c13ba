"""When a provider, or one of its models, gets no more calls."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from critique.providers.faults import RETRIED, Fault, Kind
from critique.records import Failure, Reply

CONNECTION_ATTEMPTS = 3
"""For a server that has never answered: its address is more likely wrong than it is busy."""
OUTAGE_SECONDS = 180.0
OUTAGE_CALLS = 3


@dataclass
class _Health:
    answered: bool = False
    failing_since: float | None = None
    lost_calls: int = 0
    stop: Reply | None = None
    stopping: asyncio.Event = field(default_factory=asyncio.Event)


class Stops:
    def __init__(self, key_variable: str | None) -> None:
        self._bad_key = (
            f"{key_variable} was not accepted"
            if key_variable
            else "the server wants a key, and no key_variable is set"
        )
        self._models: defaultdict[str, _Health] = defaultdict(_Health)
        self._reached = False
        self._all: Reply | None = None

    def of(self, model: str) -> Reply | None:
        """What each further call gets in place of a reply."""
        return self._models[model].stop or self._all

    async def sleep(self, model: str, seconds: float) -> None:
        """A stop cuts it short."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self.of(model) else seconds):
                await self._models[model].stopping.wait()

    def answered(self, model: str) -> None:
        health = self._models[model]
        self._reached = health.answered = True
        health.failing_since, health.lost_calls = None, 0

    def failed(self, model: str, fault: Fault, attempt: int, last: bool) -> None:
        """Stop, if every further call would meet this fault too."""
        health = self._models[model]
        self._reached |= fault.kind is not Kind.NO_CONNECTION
        match fault.kind:
            case Kind.NO_CREDIT:
                self._stop(None, "error", "the account's credit is spent", fault)
            case Kind.BAD_KEY:
                self._stop(None, "rejected", self._bad_key, fault)
            # Once a model has answered, a 403 or a 404 is about one request.
            case Kind.FORBIDDEN if not health.answered:
                self._stop(model, "rejected", self._bad_key, fault)
            case Kind.NOT_FOUND if not health.answered:
                self._stop(model, "rejected", f"model '{model}' or the base URL was not found", fault)
            case Kind.NO_CONNECTION if not self._reached and (last or attempt >= CONNECTION_ATTEMPTS):
                self._stop(None, "error", "the server cannot be reached", fault)
            case kind if kind in RETRIED:
                now = asyncio.get_running_loop().time()
                health.failing_since = health.failing_since or now
                health.lost_calls += last
                if health.lost_calls >= OUTAGE_CALLS and now - health.failing_since >= OUTAGE_SECONDS:
                    self._stop(model, "error", f"every request failed for {OUTAGE_SECONDS:g} s", fault)

    def _stop(self, model: str | None, failure: Failure, cause: str, fault: Fault) -> None:
        reply = Reply(failure=failure, error=f"{cause}: {fault.message}")
        if model is None:
            self._all = self._all or reply
        for health in self._models.values() if model is None else [self._models[model]]:
            health.stop = health.stop or reply
            health.stopping.set()

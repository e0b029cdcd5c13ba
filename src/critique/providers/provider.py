"""One provider's calls: limited in number and time, retried, and never raising."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from critique.collector import collector_paused
from critique.errors import InputError, first_line
from critique.providers.credentials import Credentials
from critique.providers.faults import RETRIED, Fault, Kind, describe, fault_in, fault_of
from critique.providers.lazy import connect_either_way
from critique.providers.protocol import Prompt
from critique.providers.retries import Limits, retry_after, wait
from critique.providers.scrub import scrubbed, without_secrets
from critique.providers.stops import Stops
from critique.providers.throttle import Throttle
from critique.providers.transport import forget_account
from critique.providers.vendors import Service
from critique.records import Reply

_SECONDS_TO_NOTICE = 10
_HEAD_START = 0.05
"""For calls that are ready to go, in seconds, before an import competes with the event loop."""
_FUTILE = Reply(failure="error", error="not called, because no critic is left to review the query")


class Callee(Protocol):
    """What a provider needs of a model."""

    @property
    def name(self) -> str: ...

    @property
    def futile(self) -> Callable[[], bool]: ...

    @property
    def may_repeat(self) -> Callable[[], bool]: ...

    @property
    def on_delay(self) -> Callable[[str], None]: ...

    def request(self, prompt: Prompt) -> dict[str, Any]: ...

    def output_limit(self, prompt: Prompt) -> int: ...


class Provider:
    """The client and the limits that all of a service's models share. It makes calls once connected."""

    def __init__(self, service: Service, limits: Limits) -> None:
        self.service = service
        self.api = service.api
        self.limits = limits
        self.throttle = Throttle(limits.concurrency)
        self.stops = Stops(service.key_variable)
        self._client: Any = None
        self._credentials: Credentials | None = None
        self._connecting = asyncio.Lock()
        self._refused_shapes: set[tuple[str, str]] = set()

    @property
    def _secrets(self) -> tuple[str, ...]:
        return (self._credentials.key,) if self._credentials else ()

    @property
    def _base_url(self) -> str:
        return self._credentials.base_url.rstrip("/") if self._credentials else self.service.default_url

    def connect(self, credentials: Credentials, later: bool = False) -> None:
        """Imports the SDK, which takes up to a second. `later` leaves that until others' calls are out."""
        self._credentials = credentials
        try:
            if later:
                from httpx2 import URL

                URL(credentials.base_url)  # the only setting that the other providers have not tried
                return
            connect = partial(self.api.connect, credentials.key, credentials.base_url)
            with collector_paused():
                client = connect_either_way(self.api.name, connect)
        except Exception as error:  # proxy and certificate settings fail in many ways
            cause = first_line(without_secrets(describe(error), self._secrets))
            hint = f"check {self.service.url_variable or 'base_url'} and any proxy or certificate variables"
            raise InputError(f"cannot set up {self.service.name} ({hint}): {cause}") from None
        if self.service.url_variable is None:
            forget_account(client)
        self._client = client

    async def client(self) -> Any:
        """The SDK's, with its own retries off."""
        async with self._connecting:
            if self._client is None and self._credentials:
                await asyncio.sleep(_HEAD_START)
                await asyncio.to_thread(self.connect, self._credentials)
        return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def scrubbed(self, reply: Reply) -> Reply:
        return scrubbed(reply, self._secrets)

    async def complete(self, model: Callee, prompt: Prompt) -> Reply:
        shape = model.name, repr(prompt.shape)
        sent = failures = refusals = 0
        await self.client()
        while True:
            async with self.throttle.slot(retry=sent > 0) as limit:
                if unasked := self.stops.of(model.name) or (_FUTILE if model.futile() else None):
                    return unasked.model_copy(update={"attempts": sent})
                if shape in self._refused_shapes:
                    prompt = replace(prompt, shape=None)
                started = time.perf_counter()
                outcome, prompt, requests = await self._shaped_attempt(model, prompt)
                sent += requests
                spent = {"attempts": sent, "seconds": time.perf_counter() - started}
                if isinstance(outcome, Reply):
                    self.throttle.grow()
                    self.stops.answered(model.name)
                    if not prompt.shape:  # only now is it known that the shape was what the server refused
                        self._refused_shapes.add(shape)
                    return self.scrubbed(outcome.model_copy(update=spent))
                failures += 1
                if outcome.lost and not model.may_repeat():
                    failures = self.limits.attempts
                outcome = self._fit_to_show(outcome)
                if failure := self._final(model.name, outcome, failures):
                    return failure.model_copy(update=spent)
                seconds = wait(failures, outcome.retry_after)
                self._explain_delay(model, outcome, spent["seconds"], seconds, failures)
                if outcome.kind is Kind.RATE_LIMIT:
                    refusals += 1
                    if refusals > 1:
                        self.throttle.shrink(limit)
                    await self.stops.sleep(model.name, seconds)  # in its slot, so that no other call takes it
                    continue
            await self.stops.sleep(model.name, seconds)

    async def _shaped_attempt(self, model: Callee, prompt: Prompt) -> tuple[Reply | Fault, Prompt, int]:
        """The outcome, the prompt as last sent, and the number of requests: two if the shape was refused."""
        outcome = await self._attempt(model, prompt)
        if prompt.shape and isinstance(outcome, Fault) and outcome.kind is Kind.INVALID:
            plain = replace(prompt, shape=None)
            return await self._attempt(model, plain), plain, 2
        return outcome, prompt, 1

    async def _attempt(self, model: Callee, prompt: Prompt) -> Reply | Fault:
        from httpx2 import Response

        request = model.request(prompt)
        try:
            async with asyncio.timeout(self.limits.timeout):
                response = await self._client.post(self.api.path, cast_to=Response, body=request)
        except TimeoutError:
            return Fault(Kind.PASSING, f"no reply within {self.limits.timeout:g} s", lost=True)
        except Exception as error:  # whatever a server sends, the calls already paid for must survive
            return fault_of(error)
        try:
            body = json.loads(response.content.decode("utf-8-sig", "replace"), strict=False)
        except (ValueError, RecursionError):
            body = None
        reply = self.api.read(body, model.output_limit(prompt))
        return reply or fault_in(body, retry_after(response.headers))

    def _explain_delay(self, model: Callee, fault: Fault, took: float, pause: float, failures: int) -> None:
        if took + pause >= _SECONDS_TO_NOTICE:
            left = self.limits.attempts - failures
            model.on_delay(f"{fault.message}. Next try in {pause:.0f} s, with {left} left.")

    def _fit_to_show(self, fault: Fault) -> Fault:
        message = without_secrets(fault.message, self._secrets).replace(self._base_url, "[base URL]")
        return fault._replace(message=first_line(message, 200))

    def _final(self, model: str, fault: Fault, failures: int) -> Reply | None:
        """The call's failure, unless it is to be tried again."""
        last = fault.kind not in RETRIED or failures >= self.limits.attempts
        self.stops.failed(model, fault, failures, last)
        return self.stops.of(model) or (Reply(failure="error", error=fault.message) if last else None)

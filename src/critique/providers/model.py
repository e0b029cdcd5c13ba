"""One provider's calls: limited in number and time, and never raising."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from critique.errors import InputError, first_line
from critique.providers.credentials import Credentials
from critique.providers.protocol import MALFORMED, MAX_OUTPUT_TOKENS, Prompt, Tuning, table
from critique.providers.vendors import Vendor
from critique.records import Failure, Price, Reply

CALL_SECONDS = 600
"""For one call, the SDK's two retries and any Retry-After included."""

_SPENT_CREDIT = ("insufficient_quota", "credit_balance", "credit balance", "spend_limit", "SpendLimit")
# Shorter "keys" are the placeholders that local servers take, and hiding them would mangle replies.
_SHORTEST_SECRET = 12


class Provider:
    """The client and the concurrency limit that all of a vendor's models share."""

    def __init__(self, vendor: Vendor, credentials: Credentials, concurrency: int) -> None:
        self._vendor = vendor
        self.api = vendor.api
        self._key = credentials.key
        self._refused_shapes: set[tuple[str, str]] = set()
        self.concurrency = concurrency
        self._slots = asyncio.Semaphore(concurrency)
        self._answering: set[str] = set()
        self.stopped: dict[str, Reply] = {}
        try:
            self._client = vendor.api.connect(credentials.key, credentials.base_url)
        except Exception as error:  # proxy and certificate settings fail in many ways
            cause = first_line(self._clean(_message(error)))
            hint = f"check {vendor.url_variable} and any proxy or certificate variables"
            raise InputError(f"cannot set up {vendor.name} ({hint}): {cause}") from None

    async def client(self) -> Any:
        """The SDK's."""
        return self._client

    async def complete(self, asked: "Model", prompt: Prompt) -> Reply:
        model, futile = asked.name, asked.futile
        async with self._slots:
            if model in self.stopped:
                return self.stopped[model]
            if futile():
                return Reply(
                    failure="error", error="not called, because no critic is left to review the query"
                )
            started = time.perf_counter()
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    reply = await self._shaped(asked, prompt)
                self._answering.add(model)
            except TimeoutError:
                reply = Reply(failure="error", error=f"no reply within {CALL_SECONDS} s")
            except Exception as error:  # whatever a server sends, the calls already paid for must survive
                reply = self._failure(model, error)
        return self.scrubbed(reply.model_copy(update={"seconds": time.perf_counter() - started}))

    async def _shaped(self, model: "Model", prompt: Prompt) -> Reply:
        shape = model.name, repr(prompt.shape)
        if prompt.shape and shape not in self._refused_shapes:
            try:
                return await self._post(model, prompt)
            except Exception as error:
                if getattr(error, "status_code", None) not in (400, 422):
                    raise
        reply = await self._post(model, replace(prompt, shape=None))
        self._refused_shapes.add(shape)
        return reply

    async def _post(self, model: "Model", prompt: Prompt) -> Reply:
        content = await self._client.post(self.api.path, cast_to=bytes, body=model.request(prompt))
        try:
            return model.read(json.loads(content), prompt)
        except ValueError:
            return model.read(None, prompt)

    def scrubbed(self, reply: Reply) -> Reply:
        return reply.model_copy(
            update={
                "text": self._clean(reply.text),
                "error": reply.error and first_line(self._clean(reply.error)),
                "model": reply.model and self._clean(reply.model),
            }
        )

    async def close(self) -> None:
        await self._client.close()

    def _failure(self, model: str, error: Exception) -> Reply:
        """Describe the error. One that every further call would meet too stops the model."""
        status, message = getattr(error, "status_code", None), first_line(self._clean(_message(error)), 200)
        details = f"{error!r} {getattr(error, 'body', '')}"
        untried = model not in self._answering  # afterwards, a 403 or a 404 is about one request
        failure: Failure = "rejected"
        if status == 402 or (status and any(sign in details for sign in _SPENT_CREDIT)):
            failure, cause = "error", "the account's credit is spent"
        elif status == 401 or (status == 403 and untried):
            cause = f"{self._vendor.key_variable} was not accepted"
        elif status == 404 and untried:
            cause = f"model '{model}' or the base URL was not found"
        else:
            return Reply(failure="error", error=message)
        return self.stopped.setdefault(model, Reply(failure=failure, error=f"{cause}: {message}"))

    def _clean(self, text: str) -> str:
        """Without the key, which some servers echo, and without lone surrogates, which UTF-8 cannot hold."""
        hidden = text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
        return hidden.encode(errors="replace").decode()


@dataclass(frozen=True)
class Model:
    provider: Provider
    name: str
    futile: Callable[[], bool] = lambda: False
    """Asked when a call's turn comes, so that a reply nobody can use is not paid for."""
    max_tokens: int = MAX_OUTPUT_TOKENS
    price: Price | None = None
    """The user's own, in place of the list price."""
    tuning: Tuning = field(default_factory=Tuning, hash=False)

    @property
    def concurrency(self) -> int:
        return self.provider.concurrency

    @property
    def stopped(self) -> bool:
        return self.name in self.provider.stopped

    async def complete(self, prompt: Prompt) -> Reply:
        return await self.provider.complete(self, prompt)

    def output_limit(self, prompt: Prompt) -> int:
        return min(self.max_tokens, prompt.max_tokens or self.max_tokens)

    def request(self, prompt: Prompt) -> dict[str, Any]:
        """The body of the request, in a call or in a batch."""
        return self.provider.api.request(self.name, prompt, self.output_limit(prompt), self.tuning)

    def read(self, response: object, prompt: Prompt) -> Reply:
        """The reply in the JSON of a response, fit to be stored."""
        reply = self.provider.api.read(response, self.output_limit(prompt))
        if reply is None:
            reported = table(response).get("error")  # gateways send errors with a 200
            reply = Reply(failure="error", error=f"the server reported {reported}" if reported else MALFORMED)
        return self.provider.scrubbed(reply)


Ask = Callable[[Model, Prompt], Awaitable[Reply]]
"""How coders and critics call a model. A run's own keeps to its budget, and remembers what was answered."""


def _message(error: Exception) -> str:
    if status := getattr(error, "status_code", None):
        body = getattr(error, "body", None)
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        return f"HTTP {status}: {body or 'no details'}"
    cause = f" ({error.__cause__})" if str(error.__cause__ or "") else ""
    return f"{type(error).__name__}: {error}{cause}"

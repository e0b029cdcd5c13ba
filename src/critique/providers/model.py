"""One provider's calls: limited in number and time, and never raising."""

import asyncio
import time
from dataclasses import dataclass

from critique.errors import first_line
from critique.providers.credentials import Credentials
from critique.providers.protocol import Api, Prompt
from critique.providers.vendors import Vendor
from critique.records import Reply

CALL_SECONDS = 600
"""For one call, the SDK's two retries and any Retry-After included."""

_SPENT_CREDIT = ("insufficient_quota", "credit_balance", "credit balance", "spend_limit", "SpendLimit")
# Shorter "keys" are the placeholders that local servers take, and hiding them would mangle replies.
_SHORTEST_SECRET = 12


class Provider:
    """The client and the concurrency limit that all of a vendor's models share."""

    def __init__(self, vendor: Vendor, credentials: Credentials, concurrency: int) -> None:
        self._vendor = vendor
        self._credentials = credentials
        self._slots = asyncio.Semaphore(concurrency)
        self._api: Api | None = None
        self._stopped: dict[str, Reply] = {}

    async def complete(self, model: str, prompt: Prompt) -> Reply:
        async with self._slots:
            if model in self._stopped:
                return self._stopped[model]
            self._api = self._api or self._vendor.connect(self._credentials.key, self._credentials.base_url)
            started = time.perf_counter()
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    reply = await self._api.complete(model, prompt)
            except TimeoutError:
                reply = Reply(failure="error", error=f"no reply within {CALL_SECONDS} s")
            except Exception as error:  # whatever a server sends, the calls already paid for must survive
                reply = self._failure(model, error)
        return reply.model_copy(
            update={
                "text": self._clean(reply.text),
                "error": reply.error and first_line(self._clean(reply.error)),
                "model": reply.model and self._clean(reply.model),
                "seconds": time.perf_counter() - started,
            }
        )

    async def close(self) -> None:
        if self._api:
            await self._api.close()

    def _failure(self, model: str, error: Exception) -> Reply:
        """Describe the error. One that every further call would meet too stops the model."""
        status, message = getattr(error, "status_code", None), first_line(self._clean(_message(error)), 200)
        details = f"{error!r} {getattr(error, 'body', '')}"
        if status in (401, 403):
            reply = Reply(
                failure="rejected", error=f"{self._vendor.key_variable} was not accepted: {message}"
            )
        elif status == 404:
            reply = Reply(
                failure="rejected", error=f"model '{model}' or the base URL was not found: {message}"
            )
        elif status == 402 or (status and any(sign in details for sign in _SPENT_CREDIT)):
            reply = Reply(failure="error", error=f"the account's credit is spent: {message}")
        else:
            return Reply(failure="error", error=message)
        return self._stopped.setdefault(model, reply)

    def _clean(self, text: str) -> str:
        """Without the key, which some servers echo, and without lone surrogates, which UTF-8 cannot hold."""
        key = self._credentials.key
        hidden = text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text
        return hidden.encode(errors="replace").decode()


@dataclass(frozen=True)
class Model:
    provider: Provider
    name: str

    async def complete(self, prompt: Prompt) -> Reply:
        return await self.provider.complete(self.name, prompt)


def _message(error: Exception) -> str:
    if status := getattr(error, "status_code", None):
        body = getattr(error, "body", None)
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        return f"HTTP {status}: {body or 'no details'}"
    cause = f" ({error.__cause__})" if str(error.__cause__ or "") else ""
    return f"{type(error).__name__}: {error}{cause}"

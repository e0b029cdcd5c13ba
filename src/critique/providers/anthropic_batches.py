"""Anthropic's Message Batches API."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from critique.providers.batch_protocol import (
    BatchApi,
    Create,
    Outcome,
    Progress,
    identified,
    made_around,
    results,
)
from critique.providers.fields import count, table, text

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

_PATH = "/v1/messages/batches"
_LASTING = (
    "invalid_request_error",
    "authentication_error",
    "permission_error",
    "not_found_error",
    "billing_error",
)


def _entry(key: str, body: dict[str, Any]) -> dict[str, Any]:
    return {"custom_id": key, "params": body}


async def _prepare(client: "AsyncAnthropic", lines: Sequence[bytes], keys: Sequence[str]) -> Create:
    async def create() -> str:
        content = b'{"requests":[%b]}' % b",".join(lines)
        return text(identified(await client.post(_PATH, cast_to=bytes, content=content))["id"])

    return create


async def _poll(client: "AsyncAnthropic", batch_id: str) -> Progress:
    path = f"{_PATH}/{quote(batch_id, safe='')}"
    batch = identified(await client.get(path, cast_to=bytes))
    counts = table(batch.get("request_counts"))
    done = sum(count(number) or 0 for state, number in counts.items() if state != "processing")
    if batch.get("processing_status") != "ended":
        return Progress(done)
    # Not from `results_url`, which would take a gateway's key to another host.
    content = await client.get(f"{path}/results", cast_to=bytes)
    outcomes = {key: _outcome(table(line.get("result"))) for key, line in results(content)}
    if len(outcomes) < done:
        raise ValueError("some of the results are missing")
    return Progress(done, outcomes)


async def _find(client: "AsyncAnthropic", keys: Sequence[str], when: datetime) -> list[str]:
    """A batch takes no label, so until it has ended only its size tells it from others."""
    return [
        text(batch.get("id"))
        for batch in await made_around(when, client, _PATH, "after_id")
        if sum(count(number) or 0 for number in table(batch.get("request_counts")).values()) == len(keys)
    ]


def _outcome(result: dict[str, Any]) -> Outcome:
    match result.get("type"):
        case "succeeded":
            return Outcome(result.get("message"))
        case "expired":
            return Outcome(fault="the batch expired before its turn")
        case "canceled":
            return Outcome(fault="the batch was cancelled")
    error = table(table(result.get("error")).get("error"))
    return Outcome(fault=text(error.get("message")) or "no details", lasting=error.get("type") in _LASTING)


API = BatchApi(100_000, 256_000_000, _entry, _prepare, _poll, _find)

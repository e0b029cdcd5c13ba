"""Anthropic's Messages API."""

from typing import TYPE_CHECKING, Any

from critique.providers.fields import count, given, merged, table, text
from critique.providers.protocol import Api, Prompt, Tuning, cut_off
from critique.providers.transport import client_options
from critique.records import Reply

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic


def request(model: str, prompt: Prompt, limit: int, tuning: Tuning) -> dict[str, Any]:
    cached = [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}]
    shape = _format(dict(prompt.shape)) if prompt.shape else None
    budget = tuning.thinking_budget
    body = given(
        model=model,
        max_tokens=limit,
        system=cached if prompt.system.strip() else None,
        messages=prompt.messages(),
        temperature=tuning.temperature,
        top_p=tuning.top_p,
        thinking={"type": "enabled", "budget_tokens": budget} if budget else None,
        output_config=given(format=shape, effort=tuning.reasoning_effort) or None,
    )
    return merged(body, tuning.extra_body)


def _format(shape: dict[str, Any]) -> dict[str, Any]:
    """The API refuses bounds such as `maxItems`. The SDK moves them into the descriptions."""
    from anthropic import transform_schema

    return {"type": "json_schema", "schema": transform_schema(shape)}


def read(response: object, limit: int) -> Reply | None:
    message = table(response)
    content, stop = message.get("content"), text(message.get("stop_reason"))
    if not (stop or (isinstance(content, list) and any(map(table, content)))):
        return None
    usage = table(message.get("usage"))
    fresh = count(usage.get("input_tokens"))
    cached = count(usage.get("cache_read_input_tokens")) or 0
    written = count(usage.get("cache_creation_input_tokens")) or 0
    reply = Reply(
        text=text(content),
        model=text(message.get("model")) or None,
        tokens_in=None if fresh is None else fresh + cached + written,
        tokens_out=count(usage.get("output_tokens")),
        tokens_cached=cached,
        tokens_cache_written=written,
    )
    match stop:
        case "max_tokens" | "model_context_window_exceeded":
            return cut_off(reply, limit)
        case "refusal":
            return reply.failed("refused", "the model refused")
        case "schema_enforcement_failed" | "pause_turn" | "tool_use":
            return reply.failed("error", f"the reply ended with {stop}")
        case _:
            return reply


def connect(key: str, base_url: str) -> "AsyncAnthropic":
    import anthropic

    return anthropic.AsyncAnthropic(api_key=key, base_url=base_url, **client_options(anthropic))


API = Api("anthropic", "/v1/messages", request, read, connect)

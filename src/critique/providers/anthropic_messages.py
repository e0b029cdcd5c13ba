"""Anthropic's Messages API."""

from anthropic import AsyncAnthropic
from anthropic.types import Message

from critique.providers.protocol import CUT_OFF, MALFORMED, MAX_OUTPUT_TOKENS, Prompt, count, text
from critique.records import Reply


class AnthropicMessages:
    def __init__(self, key: str, base_url: str) -> None:
        self._client = AsyncAnthropic(api_key=key, base_url=base_url)

    async def complete(self, model: str, prompt: Prompt) -> Reply:
        message = await self._client.messages.create(
            model=model,
            max_tokens=MAX_OUTPUT_TOKENS,
            system=prompt.system,
            messages=[{"role": "user", "content": prompt.user}],
        )
        return _read(message)

    async def close(self) -> None:
        await self._client.close()


def _read(message: object) -> Reply:
    # A 200 that carries HTML arrives as a str, and `{}` as a Message full of None.
    if not isinstance(message, Message) or not (isinstance(message.content, list) or message.stop_reason):
        return Reply(failure="error", error=MALFORMED)
    input_fields = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    inputs = [count(getattr(message.usage, field, None)) for field in input_fields]
    reply = Reply(
        text="".join(text(block.text) for block in message.content or () if block.type == "text"),
        model=text(message.model) or None,
        tokens_in=None if inputs[0] is None else sum(filter(None, inputs)),
        tokens_out=count(getattr(message.usage, "output_tokens", None)),
    )
    match message.stop_reason:
        case "max_tokens" | "model_context_window_exceeded":
            return reply.failed("cut_off", CUT_OFF)
        case "refusal":
            return reply.failed("refused", "the model refused")
        case "schema_enforcement_failed" | "pause_turn" | "tool_use":
            return reply.failed("error", f"the reply ended with {message.stop_reason}")
        case _:
            return reply

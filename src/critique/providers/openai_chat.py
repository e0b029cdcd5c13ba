"""OpenAI's Chat Completions API."""

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion

from critique.providers.protocol import CUT_OFF, MALFORMED, MAX_OUTPUT_TOKENS, Prompt, count, text
from critique.records import Reply


class OpenAIChat:
    def __init__(self, key: str, base_url: str) -> None:
        self._client = AsyncOpenAI(api_key=key, base_url=base_url)

    async def complete(self, model: str, prompt: Prompt) -> Reply:
        completion = await self._client.chat.completions.create(
            model=model,
            max_completion_tokens=MAX_OUTPUT_TOKENS,
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
        )
        return _read(completion)

    async def close(self) -> None:
        await self._client.close()


def _read(completion: object) -> Reply:
    # A 200 that carries HTML arrives as a str, and `{}` as a ChatCompletion full of None.
    if not isinstance(completion, ChatCompletion) or not completion.choices:
        reported = getattr(completion, "error", None)  # gateways send errors with a 200
        return Reply(failure="error", error=f"the server reported {reported}" if reported else MALFORMED)
    choice = completion.choices[0]
    reply = Reply(
        text=_content(getattr(choice.message, "content", None)),
        model=text(completion.model) or None,
        tokens_in=count(getattr(completion.usage, "prompt_tokens", None)),
        tokens_out=count(getattr(completion.usage, "completion_tokens", None)),
    )
    if refusal := text(getattr(choice.message, "refusal", None)):
        return reply.failed("refused", f"the model refused: {refusal}")
    match text(choice.finish_reason):
        case "length":
            return reply.failed("cut_off", CUT_OFF)
        case "content_filter":
            return reply.failed("refused", "a content filter withheld the reply")
        case "error" | "abort" | "tool_calls" | "function_call":
            return reply.failed("error", f"the reply ended with {choice.finish_reason}")
        case _:
            return reply


def _content(content: object) -> str:
    """Some compatible servers send a list of parts."""
    if isinstance(content, list):
        return "".join(
            text(part.get("text"))
            for part in content
            if isinstance(part, dict) and part.get("type") == "text"
        )
    return text(content)

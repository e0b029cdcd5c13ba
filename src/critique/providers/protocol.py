"""What every API's module provides."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from critique.records import Reply

MAX_OUTPUT_TOKENS = 8192
"""Reasoning counts against this too."""
CUT_OFF = (
    f"the reply was cut off at the output limit ({MAX_OUTPUT_TOKENS} tokens) or the model's context limit"
)
MALFORMED = "the server's answer is not a model's reply; check the base URL"


@dataclass(frozen=True)
class Prompt:
    """The system part is the same for all calls on one schema, so that providers can cache it."""

    system: str
    user: str
    turns: tuple[tuple[str, str], ...] = ()
    """The conversation after `user`: each of the model's replies, with what is said to it next."""
    shape: Mapping[str, Any] | None = None
    """A JSON Schema for the reply. A server may ignore it."""
    max_tokens: int | None = None
    """An output limit below the model's own."""

    def filled(self, **values: str) -> "Prompt":
        return replace(self, system=self.system.format(**values), user=self.user.format(**values))

    def as_dict(self) -> dict[str, str]:
        return {"system": self.system, "user": self.user}


class Api(Protocol):
    async def complete(self, model: str, prompt: Prompt) -> Reply:
        """Make one call. The SDK's exceptions pass through."""

    async def close(self) -> None: ...


def count(value: object) -> int | None:
    """The SDKs do not validate what a server sends, so any field may hold anything."""
    return value if isinstance(value, int) else None


def text(value: object) -> str:
    return value if isinstance(value, str) else ""

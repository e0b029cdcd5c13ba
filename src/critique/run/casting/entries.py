"""What a provider's table in critique.toml may hold."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    model_validator,
)

from critique.critics.styles.options import StyleOptions
from critique.providers.credentials import is_url
from critique.providers.protocol import MAX_OUTPUT_TOKENS
from critique.records import Frozen, Price

_OURS = ("model", "messages", "system", "stream", "n", "max_tokens", "max_completion_tokens")
_ONLY_FOR = {"seed": "openai", "max_tokens_field": "openai", "thinking_budget": "anthropic"}


def _url(url: str) -> str:
    if not is_url(url):
        raise ValueError("it must start with http:// or https://")
    if re.search(r"^[^/]*//[^/]*@|\?", url):
        raise ValueError("it must hold no password and no query; for a key, use key_variable")
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or max(map(len, name.split("_"))) >= 20:
        raise ValueError("it takes the name of an environment variable, in capitals, and not the key")
    return name


def _extra(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := [name for name in _OURS if name in body]:
        raise ValueError(f"it cannot set '{taken[0]}'")
    return body


def _function(name: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
        raise ValueError("write it as module:function")
    return name


def _unquoted(value: object) -> object:
    is_number = isinstance(value, str) and re.fullmatch(r"(0|[1-9][0-9]*)(\.[0-9]+)?", value)
    return json.loads(str(value)) if is_number else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Count = Annotated[int, Field(strict=True, ge=1), BeforeValidator(_unquoted)]
Number = Annotated[float, Field(strict=True, ge=0), BeforeValidator(_unquoted)]


class _Entry(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: Name | None = None
    concurrency: Count | None = None
    timeout: Annotated[Number, Field(gt=0)] | None = None
    price: Price | None = None


class ModelEntry(_Entry, StyleOptions):
    api: Annotated[Literal["anthropic", "openai"], BeforeValidator(_lower)]
    base_url: Annotated[Name, AfterValidator(_url)] | None = None
    key_variable: Annotated[str, AfterValidator(_variable)] | None = None
    attempts: Count | None = None
    max_tokens: Count = MAX_OUTPUT_TOKENS
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    temperature: Number | None = None
    top_p: Annotated[Number, Field(le=1)] | None = None
    seed: Annotated[int, Field(strict=True), BeforeValidator(_unquoted)] | None = None
    reasoning_effort: Name | None = None
    thinking_budget: Count | None = None
    extra_body: Annotated[dict[str, JsonValue], AfterValidator(_extra)] = Field(default_factory=dict)
    system: str | None = None
    prompt: str | None = None
    coder_prompt: str | None = None
    system_file: Path | None = None
    prompt_file: Path | None = None
    coder_prompt_file: Path | None = None

    @property
    def own_prompt(self) -> bool:
        """As a critic."""
        return self.system is not None or self.prompt is not None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, api in _ONLY_FOR.items():
            if getattr(self, name) is not None and self.api != api:
                raise ValueError(f"{name} is only for the {api} API; extra_body can send anything")
        if self.thinking_budget and self.thinking_budget >= self.max_tokens:
            raise ValueError(f"thinking_budget must be less than max_tokens, which is {self.max_tokens}")
        return self


class PluginEntry(_Entry):
    """Its `model` is whatever the user calls this version of it."""

    callable: Annotated[Name, AfterValidator(_function)] | None = None
    command: Annotated[list[str], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.callable and self.command:
            raise ValueError("give callable or command, not both")
        return self

"""The kinds of check. Each one's fields are its keys in the file."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal, NoReturn

from pydantic import BaseModel, ConfigDict, Field

from critique.critics.checks.patterns import Matcher, pattern_fault
from critique.critics.checks.sources import is_supplied, source_names, sources_of
from critique.tables import Table

_BRACKETED = r"\[\^?([^\[\]\s][^\[\]\n]*+)\](?!\()"
_DECLINING = (
    r"\b(can(no|['\u2019]| no)t|could(n['\u2019]| no)t|unable to|not able to) "
    r"(answer|find|locate|help|assist|say|tell|determine|provide|confirm|verify|be (answered|determined))"
    r"|\bI (must |have to )?(decline|refuse|won['\u2019]t|will not)( to)? answer"
    r"|\bI do(n['\u2019]| no)t (know|have)"
    r"|\b(no|not enough|insufficient) (\w+ )?(information|sources?|context|documents?|evidence)\b"
    r"|\b(sources?|context|documents?) (\w+ )?do(es)?(n['\u2019]| no)t "
    r"(contain|include|provide|say|mention|cover)"
)
_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    field: str = "output"

    def fault(self) -> str | None:
        """Why its keys, each valid, do not make a check."""
        return None

    @abstractmethod
    def passes(self, table: Table) -> Iterator[bool]:
        """Row by row."""


class _Searching(Check):
    pattern: str = Field(min_length=1)
    ignore_case: bool = False

    def fault(self) -> str | None:
        return pattern_fault(self.pattern)

    def matcher(self) -> Matcher:
        return Matcher(self.pattern, self.ignore_case)


class Pattern(_Searching):
    absent: bool = False

    def passes(self, table: Table) -> Iterator[bool]:
        matcher = self.matcher()
        for text in table.texts(self.field):
            yield matcher.occurs(text) != self.absent


class Citation(_Searching):
    pattern: str = Field(_BRACKETED, min_length=1)
    sources: str | None = None
    required: bool = False

    def passes(self, table: Table) -> Iterator[bool]:
        matcher = self.matcher()
        for text, sources in zip(table.texts(self.field), sources_of(table, self.sources), strict=True):
            if cited := matcher.captures(text):
                names = source_names(sources, matcher)
                yield all(is_supplied(citation, names) for citation in cited)
            else:
                yield not (self.required and sources)


class Refusal(_Searching):
    pattern: str = Field(_DECLINING, min_length=1)
    ignore_case: bool = True
    sources: str | None = None

    def passes(self, table: Table) -> Iterator[bool]:
        matcher = self.matcher()
        for text, sources in zip(table.texts(self.field), sources_of(table, self.sources), strict=True):
            yield bool(sources) or matcher.occurs(text)


class Length(Check):
    min: int = Field(0, ge=0)
    max: int | None = Field(None, ge=0)
    unit: Literal["characters", "words"] = "characters"

    def fault(self) -> str | None:
        if self.max is None:
            return None if self.min else "give 'min', 'max' or both"
        return "'min' is more than 'max'" if self.min > self.max else None

    def passes(self, table: Table) -> Iterator[bool]:
        for text in table.texts(self.field):
            length = len(text.split() if self.unit == "words" else text.replace("\r\n", "\n"))
            yield self.min <= length and (self.max is None or length <= self.max)


class Json(Check):
    keys: list[str] = []
    allow_fence: bool = False

    def passes(self, table: Table) -> Iterator[bool]:
        for text in table.texts(self.field):
            fenced = _FENCED.fullmatch(text) if self.allow_fence else None
            try:
                value = json.loads(fenced[1] if fenced else text, parse_constant=_not_json)
            except (ValueError, RecursionError):
                yield False
            else:
                yield all(isinstance(value, dict) and key in value for key in self.keys)


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"only Python takes {constant} for JSON")


KINDS: dict[str, type[Check]] = {
    "pattern": Pattern,
    "citation": Citation,
    "refusal": Refusal,
    "length": Length,
    "json": Json,
}

"""What a row says that its output was given to work from."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import JsonValue

from critique.critics.checks.patterns import Matcher
from critique.errors import InputError
from critique.tables import Table, as_text, fold

_NOTHING = ("", "none", "null", "n/a", "na", "-")
_NAMING_KEYS = ("id", "name", "title", "url", "source")
_LABEL = re.compile(r"^(source|doc|document)s?[: ] ?")
_RANGE = re.compile(r"(?<=\d) ?[-\u2013] ?(?=\d)")
_BETWEEN = re.compile(r"[,;|\n]")

Sources = str | list[JsonValue] | dict[str, JsonValue]


def sources_of(table: Table, column: str | None) -> list[Sources]:
    """Each row's, which is empty if it had none."""
    if not (name := column or table.find("sources") or table.find("input")):
        raise InputError(f"{table.source} has no column 'sources' or 'input'; name one with sources = '...'")
    return list(map(_parsed, table.texts(name)))


def is_supplied(citation: str, names: set[str]) -> bool:
    """`a, b` and `1-3` cite several sources, unless that is the name of one."""
    return fold(citation) in names or all(
        part in names or (bare := _LABEL.sub("", part)) in names or names.issuperset(_RANGE.split(bare))
        for part in map(fold, _BETWEEN.split(citation))
    )


def source_names(sources: Sources, citations: Matcher) -> set[str]:
    """What a citation may call them."""
    if isinstance(sources, str):
        found = citations.captures(sources) or [sources, *sources.splitlines(), *_BETWEEN.split(sources)]
    elif isinstance(sources, dict):
        found = list(sources)
    else:
        found = [name for source in sources for name in _names(source, citations)]
        if not any(name.isdecimal() for name in found):
            found += map(str, range(1, len(sources) + 1))
    return set(map(fold, found)) - {""}


def _names(source: JsonValue, citations: Matcher) -> Iterator[str]:
    if isinstance(source, dict):
        yield from (as_text(v) for key, v in source.items() if fold(key).endswith(_NAMING_KEYS))
    else:
        yield (text := as_text(source))
        # Only a label that opens a passage names it: one further on is the passage's own footnote.
        yield from citations.captures(text.partition("]")[0] + "]") if text.startswith("[") else ()


def _parsed(text: str) -> Sources:
    """In a CSV file, a list is written as JSON, or by pandas as Python."""
    if text.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = json.loads(json.dumps(parse(text)))
                return value if isinstance(value, dict) else [item for item in value if as_text(item)]
    return "" if fold(text) in _NOTHING else text

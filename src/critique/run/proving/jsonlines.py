"""Read a JSON Lines file of queries, in which one bad line does not spoil the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from critique.cases import Suite
from critique.errors import InputError
from critique.records import Case
from critique.tables.objects import SUFFIXES, as_object, json_lines
from critique.textfile import read_lines, read_text


@dataclass(frozen=True)
class Request:
    """The queries of one line or file. A line that cannot be read has a `fault` instead."""

    id: JsonValue
    queries: dict[str, str] = field(default_factory=dict)
    case: Case | None = None
    fault: str | None = None


def is_json_lines(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def read_query(file: Path) -> str:
    if not (sql := read_text(file)).strip():
        raise InputError(f"{file} is empty")
    return sql


def read_requests(
    file: Path, names: Sequence[str], suite: Suite | None, default: Case | None
) -> Iterator[Request]:
    """Each line's named queries. Given a suite, also its case: its own `testcase`, or else the default."""
    empty = True
    for number, value in json_lines(read_lines(file)):
        empty, queries = False, {}
        identifier: JsonValue = number
        try:
            fields = {key.strip().lower(): cell for key, cell in as_object(value).items()}
            identifier = fields.get("id", number)
            queries = {name: _text(fields, name) for name in names}
            case = default
            if suite and ("testcase" in fields or not default):
                case = suite.case(_text(fields, "testcase").strip())
            yield Request(identifier, queries, case)
        except InputError as error:
            yield Request(identifier, queries, fault=f"{file}, line {number}: {error}")
    if empty:
        raise InputError(f"{file} is empty")


def _text(fields: dict[str, JsonValue], name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise InputError(f"field '{name}' {'must be text' if name in fields else 'is missing'}")
    return value

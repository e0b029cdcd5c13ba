"""Corrupt queries with no model: references, one SQL file, or a JSON Lines file of any length."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from critique.cases import Suite
from critique.corrupt.mutate import Mutation, mutate
from critique.corrupt.registry import require_mode
from critique.errors import InputError, LimitError, SandboxError
from critique.oracle.sandbox import Sandbox
from critique.records import Case
from critique.run.preflight import check_cases
from critique.textfile import read_lines, read_text

_JSON_LINES = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Request:
    """One query to corrupt. A line that cannot be read has a `fault` instead."""

    id: JsonValue
    case: Case | None = None
    sql: str | None = None
    fault: str | None = None


def corrupt_queries(
    suite: Suite, testcases: Sequence[str], file: Path | None, mode: str, seed: int
) -> Iterator[tuple[Request, Mutation]]:
    """Each query's mutation, in the order of the input, with only a few in memory at a time."""
    require_mode(mode)
    checked: set[str] = set()
    pending: deque[tuple[Request, Future[Mutation] | None]] = deque()
    with Sandbox() as sandbox:
        for request in _requests(suite, suite.select(testcases), file):
            if request.case and request.case.name not in checked:
                check_cases(suite, [request.case], sandbox)
                checked.add(request.case.name)
            work = None if request.fault else sandbox.submit(mutate, request.case, request.sql, mode, seed)
            pending.append((request, work))
            if len(pending) > 4 * sandbox.size:
                yield _finished(*pending.popleft())
        while pending:
            yield _finished(*pending.popleft())


def _finished(request: Request, work: Future[Mutation] | None) -> tuple[Request, Mutation]:
    try:
        return request, work.result() if work else Mutation(skipped=request.fault)
    except (LimitError, SandboxError) as error:
        return request, Mutation(skipped=str(error))


def _requests(suite: Suite, cases: list[Case], file: Path | None) -> Iterable[Request]:
    if file and file.suffix.lower() in _JSON_LINES:
        return _from_lines(suite, cases, file)
    if not cases:
        raise InputError(
            "name a case with -t, as in `-t gt_weekly_success`; `critique --list` shows them all"
        )
    if file is None:
        return [Request(case.name, case, case.reference) for case in cases]
    if len(cases) > 1:
        raise InputError(f"{file} answers one case, but -t names {len(cases)}")
    if not (sql := read_text(file)).strip():
        raise InputError(f"{file} is empty")
    return [Request(file.stem, cases[0], sql)]


def _from_lines(suite: Suite, cases: list[Case], file: Path) -> Iterator[Request]:
    empty = True
    for number, line in enumerate(read_lines(file), 1):
        if line.strip():
            empty = False
            yield _from_line(suite, cases, file, number, line)
    if empty:
        raise InputError(f"{file} is empty")


def _from_line(suite: Suite, cases: list[Case], file: Path, number: int, line: str) -> Request:
    identifier: JsonValue = number
    sql = None
    try:
        fields = _object(line)
        identifier = fields.get("id", number)
        sql = _text(fields, "sql")
        named = "testcase" in fields or len(cases) != 1
        return Request(identifier, suite.case(_text(fields, "testcase").strip()) if named else cases[0], sql)
    except InputError as error:
        return Request(identifier, sql=sql, fault=f"{file}, line {number}: {error}")


def _object(line: str) -> dict[str, JsonValue]:
    try:
        fields = json.loads(line.lstrip("\ufeff"))  # files that were joined keep their byte order marks
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"not valid JSON ({getattr(error, 'msg', 'too large')}); write one object a line"
        ) from error
    if not isinstance(fields, dict):
        raise InputError("not a JSON object; write one object a line")
    return {key.strip().lower(): value for key, value in fields.items()}


def _text(fields: dict[str, JsonValue], name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise InputError(f"field '{name}' {'must be text' if name in fields else 'is missing'}")
    return value.encode(errors="replace").decode()

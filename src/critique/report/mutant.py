"""A mutant as a coloured diff, with the witness that proves it."""

import difflib
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from critique.corrupt.mutate import Mutation
from critique.records import Corruption
from critique.report.text import plain
from critique.report.witness import render_witness
from critique.run.proving.jsonlines import Request

LINE_STYLES = {"-": "red", "+": "green", "@": "cyan"}


def mutant_line(request: Request, mutation: Mutation) -> dict[str, object]:
    line = {
        "id": request.id,
        "testcase": request.case and request.case.name,
        "original": request.queries.get("sql"),
        "mutant": mutation.mutant,
        "corruption": mutation.corruption and mutation.corruption.model_dump(mode="json"),
    }
    return line | ({"skipped": mutation.skipped} if mutation.skipped else {})


def bug_name(bug: Corruption) -> str:
    return f"{bug.kind} / {bug.operator} ({bug.effect})"


def render_mutant(request: Request, mutation: Mutation) -> RenderableType:
    corruption = mutation.corruption
    if not (corruption and mutation.mutant):
        return plain(f"{request.id}: no mutant: {mutation.skipped}", "yellow")
    return Group(
        plain(f"{request.id}: {bug_name(corruption)}", "bold"),
        plain(f"The mutant {corruption.description}.\n"),
        *_diff(request.queries["sql"], mutation.mutant),
        *render_witness(corruption.witness, "The original", "The mutant"),
    )


def _diff(original: str, mutant: str) -> Iterator[Text]:
    lines = difflib.unified_diff(
        original.splitlines(), mutant.splitlines(), "original", "mutant", lineterm=""
    )
    return (plain(line, LINE_STYLES.get(line[0], "")) for line in lines)

"""A mutant as a coloured diff, with the witness that proves it."""

import difflib
from collections.abc import Iterator

from pydantic import JsonValue
from rich.console import Group, RenderableType
from rich.text import Text

from critique.records import Corruption
from critique.report.text import counted, plain, table

_LINE_STYLES = {"-": "red", "+": "green", "@": "cyan"}


def render_mutant(title: str, original: str, mutant: str, corruption: Corruption) -> RenderableType:
    witness = corruption.witness
    return Group(
        plain(f"{title}: {corruption.kind} / {corruption.operator} ({corruption.effect})", "bold"),
        plain(f"The mutant {corruption.description}.\n"),
        *_diff(original, mutant),
        Text(f"\nWitness ({witness.engine}, with the clock at {witness.as_of})", "bold"),
        plain(witness.setup, "dim"),
        *_result("original", witness.columns_a, witness.rows_a),
        *(
            _result("mutant", witness.columns_b, witness.rows_b)
            if witness.columns_b is not None and witness.rows_b is not None
            else [Text("\nThe mutant fails", "bold"), plain(witness.error_b or "")]
        ),
    )


def _diff(original: str, mutant: str) -> Iterator[Text]:
    lines = difflib.unified_diff(
        original.splitlines(), mutant.splitlines(), "original", "mutant", lineterm=""
    )
    return (plain(line, _LINE_STYLES.get(line[0], "")) for line in lines)


def _result(query: str, columns: list[str], rows: list[list[JsonValue]]) -> Iterator[RenderableType]:
    yield Text(f"\nThe {query} returns {counted(len(rows), 'row')}", "bold")
    if rows:
        yield table(columns, (["NULL" if value is None else str(value) for value in row] for row in rows))

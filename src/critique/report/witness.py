"""A witness: its rows, and what the two queries return on them."""

from collections.abc import Iterator

from pydantic import JsonValue
from rich.console import RenderableType
from rich.text import Text

from critique.records import Witness
from critique.report.text import counted, plain, table

_MOST_ROWS = 30


def render_witness(witness: Witness, a: str, b: str) -> Iterator[RenderableType]:
    """`a` and `b` are what to call the queries. The script's CREATE statements are left to --json."""
    yield Text(f"\nWitness ({witness.engine}, with the clock at {witness.as_of})", "bold")
    lines = witness.setup.splitlines()
    inserts = [line for line in lines if not line.startswith(("CREATE ", "ATTACH ", "SET "))]
    yield plain("\n".join(inserts) or "Every table is empty.", "dim")
    yield from _outcome(a, witness.columns_a, witness.rows_a, witness.error_a)
    yield from _outcome(b, witness.columns_b, witness.rows_b, witness.error_b)


def _outcome(
    query: str, columns: list[str] | None, rows: list[list[JsonValue]] | None, error: str | None
) -> Iterator[RenderableType]:
    if columns is None or rows is None:
        yield from (Text(f"\n{query} fails", "bold"), plain(error or ""))
        return
    yield Text(f"\n{query} returns {counted(len(rows), 'row')}", "bold")
    if rows:
        yield table(
            columns, (["NULL" if value is None else value for value in row] for row in rows[:_MOST_ROWS])
        )
    if len(rows) > _MOST_ROWS:
        yield Text(f"and {counted(len(rows) - _MOST_ROWS, 'more row')}; --json has them all", "dim")

"""Where a judge's answers come from: a table, the output of `judge`, or a run."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from critique.analysis.clusters import clusters
from critique.errors import InputError
from critique.records import Review, Run
from critique.run.stored.load import load_runs
from critique.run.stored.locate import names_a_run
from critique.tables import Row, Table, as_text, read_table

_ASSESSED = {"score", "scores", "scale", "grade", "flags"}


@dataclass(frozen=True)
class Source:
    table: Table
    critic: str | None = None
    """Whose answers these are, if the table says."""
    clusters: Sequence[Hashable] | None = None
    """For each row of a run."""


def read_sources(paths: Sequence[Path], expected: Sequence[str] = ()) -> list[Source]:
    """One for each table, and one for each critic of a run."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file is given twice")
    sources = []
    for path in paths:
        if names_a_run(path):
            sources += run_sources(load_runs([path]), str(path))
        else:
            sources.append(table_source(read_table(path, expected=expected)))
    return sources


def table_source(table: Table) -> Source:
    critics = set(table.texts("critic")) - {""} if table.find("critic") else set()
    return Source(table, critics.pop() if len(critics) == 1 else None)


def run_sources(run: Run, name: str) -> list[Source]:
    """In the shape of the output of `judge`. Of a critic's repeats, the first with a verdict stands."""
    items = [item for item in run.items if item.sql]
    if not items:
        raise InputError(f"{name} has no item to grade")
    cases = {case.name: case for case in run.header.cases}
    notes = {schema.name: schema.notes for schema in run.header.schemas}
    latest_first = sorted(run.reviews, key=lambda review: -review.repeat)
    reviews = {(review.critic, review.item_id): review for review in latest_first if review.verdict}
    cluster = clusters(run)
    facts: list[dict[str, JsonValue]] = [
        {
            "id": item.id,
            "instruction": cases[item.testcase].task,
            "input": notes.get(cases[item.testcase].schema_name),
            "output": item.sql,
            "testcase": item.testcase,
            "coder": item.coder,
            "kind": item.corruption.kind if item.corruption else None,
            "label": None if item.label == "unknown" else item.label,
        }
        for item in items
    ]

    def source(critic: str) -> Source:
        rows = [
            Row(n, n, fact | _answer(reviews.get((critic, as_text(fact["id"])))))
            for n, fact in enumerate(facts, 1)
        ]
        table = Table(name, (*facts[0], "verdict", *sorted(_ASSESSED)), rows, "item")
        return Source(table, critic, [cluster[item.id] for item in items])

    return [source(critic.name) for critic in run.header.critics]


def _answer(review: Review | None) -> dict[str, JsonValue]:
    if review is None:
        return {}
    assessed = review.assessment.model_dump(mode="json", include=_ASSESSED) if review.assessment else {}
    return {"verdict": review.verdict, **assessed}

"""A run's journal: JSON Lines, appended to as things happen. Everything else is derived from it."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from critique.errors import InputError
from critique.records import (
    FORMAT_VERSION,
    End,
    Entry,
    Header,
    Item,
    Query,
    ResultGroups,
    Review,
    Run,
    Shortfall,
)

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="type")])


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("xb")

    def append(self, entry: Entry) -> None:
        """Once this returns, the entry survives the death of the process."""
        self._file.write(entry.model_dump_json().encode() + b"\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path) -> Run:
    with path.open("rb") as file:
        # A last line with no line break was cut short as it was written.
        entries = [_entry(path, number, line) for number, line in enumerate(file, 1) if line.endswith(b"\n")]
    if not entries or not isinstance(entries[0], Header):
        raise InputError(f"{path} is not a run's journal")
    header = entries[0]
    if header.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {header.format_version}, which needs a newer critique")
    reviews = [entry for entry in entries if isinstance(entry, Review)]
    all_there = len(reviews) == header.planned_items() * header.reviews_per_item
    return Run(
        header=header,
        queries=[entry for entry in entries if isinstance(entry, Query)],
        items=[entry for entry in entries if isinstance(entry, Item)],
        reviews=reviews,
        result_groups=[entry for entry in entries if isinstance(entry, ResultGroups)],
        shortfalls=[entry for entry in entries if isinstance(entry, Shortfall)],
        finished=isinstance(entries[-1], End) if header.marks_end else all_there,
    )


def _entry(path: Path, number: int, line: bytes) -> Entry:
    try:
        return _ENTRY.validate_json(line)
    except ValidationError as error:
        raise InputError(f"{path}: line {number} is damaged: {error.errors()[0]['msg']}") from error

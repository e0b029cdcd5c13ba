"""Read judged lines, from `judge` or from anywhere else, and find the calls behind them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from critique.records import VERDICTS, Review, Verdict
from critique.records.judging import JudgeHeader, Judging, TextItem
from critique.run.judging.items import read_items, results
from critique.run.judging.journal import item_digest, journals_of, read_judging
from critique.tables import as_text

_WORDS = ("critic", "style", "verdict", "reason", "error")
_VALUES = ("score", "scores", "scale", "errors", "rubric", "grade", "refined", "flags", "failed_checks")


class Line(NamedTuple):
    file: "JudgedFile"
    item: TextItem
    fields: dict[str, JsonValue]
    """Those that a judge writes, with None for any that is missing."""

    @property
    def critic(self) -> str:
        return as_text(self.fields["critic"]) or self.file.path.name

    @property
    def verdict(self) -> Verdict | None:
        return VERDICTS.get(as_text(self.fields["verdict"]).upper())

    @property
    def question(self) -> str:
        return "\n\n".join(filter(None, (self.item.instruction.strip(), self.item.input.strip())))


class JudgedFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def lines(self) -> Iterator[Line]:
        """Ids may repeat, as they do when the files of several judges have been joined."""
        items = read_items(self.path, unique_ids=False)
        columns = {name: items.table.find(name) or name for name in (*_WORDS, *_VALUES)}
        for row, item in zip(items.table.rows, items.texts, strict=True):
            fields = {name: row.cells.get(column) for name, column in columns.items()}
            if items.table.unit == "row":
                fields |= {name: _in_cell(fields[name]) for name in _VALUES}
            yield Line(self, item, fields)

    def call_behind(self, line: Line) -> tuple[JudgeHeader, Review] | None:
        """From the journals beside the file, unless the line has since been edited."""
        for judging in self._journals:
            header, review = judging.header, judging.reviews.get(line.item.id)
            if review and header.items.get(line.item.id) == item_digest(line.item):
                written = results(header.critic, review).items()
                if all(line.fields.get(name, value) == value for name, value in written):
                    return header, review
        return None

    @cached_property
    def _journals(self) -> list[Judging]:
        judgings = map(read_judging, journals_of(self.path))
        return sorted(judgings, key=lambda judging: judging.header.started, reverse=True)


def _in_cell(cell: JsonValue) -> JsonValue:
    """A sheet holds lists and objects as JSON."""
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return None if cell == "" else cell

"""The journals of `judge`: one for each fresh start, in a folder beside the output."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from critique.errors import InputError, first_line
from critique.filenames import JUDGE_JOURNAL
from critique.phrases import and_more
from critique.records import Batch, Review, Sent, Step
from critique.records.judging import JudgeHeader, Judging, TextItem
from critique.run.stored.changes import participant_changes
from critique.run.stored.journal import (
    cut_short,
    damaged,
    first_problem,
    numbered_lines,
    require_known_format,
)
from critique.seeds import digest

_Entry = JudgeHeader | Review | Step | Sent | Batch
_ENTRY: TypeAdapter[_Entry] = TypeAdapter(Annotated[_Entry, Field(discriminator="type")])


class Resumption(NamedTuple):
    journal: Path | None
    """None if the judging has yet to start."""
    notices: list[str]


def item_digest(item: TextItem) -> str:
    return digest(*item)[:16]


def journal_path(out: Path, header: JudgeHeader) -> Path:
    return _folder(out) / f"{header.run_id}{JUDGE_JOURNAL}"


def journals_of(out: Path) -> list[Path]:
    return sorted(_folder(out).glob(f"*{JUDGE_JOURNAL}"))


def resumption(out: Path, header: JudgeHeader) -> Resumption:
    """This critic's journal that has the most of these items; of several, the last to be started."""
    headers = {path: read_judging(path).header for path in journals_of(out)}
    if not headers:
        return Resumption(None, [f"{out} has no journal to resume, so this starts afresh."])

    def differences(path: Path) -> list[str]:
        found = list(participant_changes("critic", [headers[path].critic], [header.critic]))
        return found if shared(path) else [*found, "none of these items was in it"]

    def shared(path: Path) -> int:
        return len(headers[path].items.items() & header.items.items())

    path = max(headers, key=lambda path: (-len(differences(path)), shared(path), headers[path].started))
    if found := differences(path):
        raise InputError(
            f"cannot resume {out}: {'; '.join(found)}. "
            "Repeat its command as it was, or leave out --resume to start again"
        )
    return Resumption(path, list(_changed_items(headers[path].items, header.items)))


def read_judging(path: Path) -> Judging:
    with closing(numbered_lines(path)) as lines:
        judging = Judging(_header(path, *next(lines, (1, ""))))
        for number, line in lines:
            try:
                judging.add(_ENTRY.validate_json(line))
            except ValidationError as error:
                if not cut_short(line, error) or next(lines, None):
                    raise damaged(path, number, first_problem(error)) from error
    return judging


def _folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.runs")


def _header(path: Path, number: int, line: str) -> JudgeHeader:
    try:
        header = JudgeHeader.model_validate_json(line)
    except ValidationError as error:
        raise damaged(path, number, first_problem(error)) from error
    require_known_format(path, header.format_version)
    return header


def _changed_items(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    """Their order, and their other fields, make no difference."""
    affected = {
        "New, and to be judged": [key for key in new if key not in old],
        "Changed, and to be judged again": [key for key, text in new.items() if old.get(key, text) != text],
        "No longer among the items, so left out of the output": [key for key in old if key not in new],
    }
    for change, keys in affected.items():
        if keys:
            yield f"{change}: '{first_line(keys[0], 60)}'{and_more(len(keys))}."

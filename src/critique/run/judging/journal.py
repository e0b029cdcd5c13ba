"""The journals of `judge`: one for each fresh start, in a folder beside the output."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from critique.errors import InputError, first_line
from critique.phrases import and_more
from critique.records import FORMAT_VERSION, Batch, Review, Step
from critique.records.judging import JudgeHeader, Judging, TextItem
from critique.run.stored.changes import participant_changes
from critique.run.stored.journal import cut_short, fault_in, numbered_lines
from critique.seeds import digest

_ENTRY: TypeAdapter[Review | Step | Batch] = TypeAdapter(
    Annotated[Review | Step | Batch, Field(discriminator="type")]
)


def item_digest(item: TextItem) -> str:
    return digest(*item)[:16]


def journal_path(out: Path, header: JudgeHeader) -> Path:
    return _folder(out) / f"{header.run_id}.journal"


def journals_of(out: Path) -> list[Path]:
    return sorted(_folder(out).glob("*.journal"))


def journal_to_resume(out: Path, header: JudgeHeader) -> Path | None:
    """The last one for this critic and these items. Raises InputError if all are for others."""
    headers = {path: _header(path) for path in journals_of(out)}
    if not headers:
        return None
    newest_first = sorted(headers, key=lambda path: headers[path].started, reverse=True)
    differences = {path: list(_changes(headers[path], header)) for path in newest_first}
    path = min(differences, key=lambda path: len(differences[path]))
    if differences[path]:
        raise InputError(
            f"cannot resume {out}: {'; '.join(differences[path])}. "
            "Repeat its command as it was, or leave out --resume to start again"
        )
    return path


def read_judging(path: Path) -> Judging:
    judging = Judging(_header(path))
    with closing(numbered_lines(path)) as lines:
        next(lines)
        for number, line in lines:
            try:
                judging.add(_ENTRY.validate_json(line))
            except ValidationError as error:
                if not cut_short(line, error) or next(lines, None):
                    raise InputError(f"{path}: line {number} is damaged: {fault_in(error)}") from error
    return judging


def _folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.runs")


def _header(path: Path) -> JudgeHeader:
    with closing(numbered_lines(path)) as lines:
        number, line = next(lines, (1, ""))
    try:
        header = JudgeHeader.model_validate_json(line)
    except ValidationError as error:
        raise InputError(f"{path}: line {number} is damaged: {fault_in(error)}") from error
    if header.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has format_version {header.format_version}, which needs a newer critique")
    return header


def _changes(old: JudgeHeader, new: JudgeHeader) -> Iterator[str]:
    """The order of the items, and their other fields, make no difference."""
    yield from participant_changes("critic", [old.critic], [new.critic])
    affected = {
        "is missing": [key for key in old.items if key not in new.items],
        "is new": [key for key in new.items if key not in old.items],
        "has changed": [key for key, text in new.items.items() if old.items.get(key, text) != text],
    }
    for change, keys in affected.items():
        if keys:
            yield f"the item '{first_line(keys[0], 60)}' {change}{and_more(len(keys))}"

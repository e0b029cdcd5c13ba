"""A sheet's `drawn_from`: where the judge's answers are, so that a filled sheet needs nothing beside it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from critique.errors import InputError
from critique.tables import Table

ORIGIN = "drawn_from"
_REMEDY = "give the file that it was drawn from, and the sheet as --grades"


class Origin(BaseModel, frozen=True):
    """What `sample` was given, as it was typed."""

    files: Sequence[str]
    judge: Sequence[str] = ()
    id: Sequence[str] = ()
    order: str | None = None

    def cell(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def read_origin(sheet: Table) -> Origin:
    cells = set(sheet.texts(ORIGIN)) - {""} if sheet.find(ORIGIN) else set()
    with suppress(ValidationError):
        if len(cells) == 1 and (origin := Origin.model_validate_json(cells.pop())).files:
            return origin
    raise InputError(f"{sheet.source} does not name one source under '{ORIGIN}': {_REMEDY}")


def located(name: str, sheet: Path) -> Path:
    """From the current folder or the sheet's; or else from a folder above the sheet, or beside it."""
    near = {path.resolve(): path for path in (sheet.parent / name, Path(name)) if _is_there(path)}
    if len(near) > 1:
        raise InputError(f"{sheet} may be from {' or '.join(map(str, near.values()))}: {_REMEDY}")
    further = [*(folder / name for folder in sheet.resolve().parents), sheet.parent / Path(name).name]
    if found := next(filter(_is_there, [*near.values(), *further]), None):
        return found
    raise InputError(f"{sheet} was drawn from {name}, which is not there: {_REMEDY}")


def _is_there(path: Path) -> bool:
    """A pipe that `sample` read does not count: it has nothing more to give."""
    try:
        return path.is_file() or path.is_dir()
    except OSError:
        return False

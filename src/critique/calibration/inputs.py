"""Read the files that `calibrate` is given, and settle which of them holds people's grades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from critique.calibration.columns import HUMAN, named, split
from critique.calibration.judges import ANSWERS
from critique.calibration.keys import KEY
from critique.calibration.origin import ORIGIN, located, read_origin
from critique.calibration.request import Request
from critique.calibration.sources import Source, read_sources
from critique.tables import Table, fold, read_table


@dataclass(frozen=True)
class Inputs:
    sources: Sequence[Source]
    grades: Table | None
    request: Request
    """With the options that a sheet remembers."""
    followed: Sequence[Path] = ()


def read_inputs(files: Sequence[Path], grades: Path | None, request: Request) -> Inputs:
    sources = read_sources(files, request.columns)
    if grades:
        return Inputs(sources, read_table(grades, expected=request.columns), request)
    unjudged = [source.table for source in sources if not _has_judge(source, request)]
    if len(unjudged) == 1 < len(sources) and _has_people(unjudged[0], request):
        return Inputs([source for source in sources if source.table is not unjudged[0]], unjudged[0], request)
    if len(unjudged) == 1 == len(sources) and any(map(unjudged[0].find, (KEY, ORIGIN))):
        return _from_sheet(files[0], unjudged[0], request)
    return Inputs(sources, None, request)


def _from_sheet(path: Path, sheet: Table, request: Request) -> Inputs:
    origin = read_origin(sheet)
    files = [located(name, path) for name in origin.files]
    sources = read_sources(files, [*request.columns, *origin.judge, *origin.id])
    # A sheet shows no judge's column, so `--judge judge` asks for whichever it was drawn for.
    judge = [name for name in request.judge if name != "judge" or sources[0].table.find(name)]
    request = replace(
        request, judge=judge or origin.judge, id=origin.id or request.id, order=request.order or origin.order
    )
    return Inputs(sources, sheet, request, files)


def _has_judge(source: Source, request: Request) -> bool:
    names = split(request.judge, [source.table]) or ANSWERS
    people = set(map(fold, request.human))
    # On a sheet, `score_notes` is people's.
    has = named if source.table.find(ORIGIN) else _has
    return bool(source.critic) or any(has(source.table, name) for name in names if fold(name) not in people)


def _has_people(table: Table, request: Request) -> bool:
    return all(_has(table, name) for name in split(request.human, [table]) or [HUMAN])


def _has(table: Table, name: str) -> bool:
    return bool(named(table, name) or named(table, f"{name}_*"))

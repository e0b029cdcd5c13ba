"""A journal holds all of a schema but its rows files. Find those again."""

import hashlib
from pathlib import Path

from critique.errors import InputError
from critique.records import RowsFile, Schema


def with_rows(schema: Schema) -> Schema:
    return schema.model_copy(update={"rows_files": tuple(map(_found, schema.rows_files))})


def _found(file: RowsFile) -> RowsFile:
    """Where it was or, as in another checkout, at some tail of that path from the current folder."""
    parts = Path(file.path).parts
    places = [place for n in range(len(parts)) if (place := Path(*parts[n:]).absolute()).is_file()]
    for place in places:
        with place.open("rb") as rows:
            if hashlib.file_digest(rows, "sha256").hexdigest() == file.sha256:
                return file.model_copy(update={"path": str(place)})
    fault = f"{places[0]} has changed since" if places else f"{file.path} is gone"
    raise InputError(
        f"dryrun and the rubric style need the base run's rows, but {fault}; "
        "restore it, or choose other critics"
    )

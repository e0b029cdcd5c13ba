"""Read a TOML file into a model, with errors that name the file and the field."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from critique.errors import InputError
from critique.textfile import read_text

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model]) -> Model:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error, model)}") from error


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=cutoff)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def _explain(error: ValidationError, model: type[BaseModel]) -> str:
    # A misspelt field is both unknown and missing; the unknown one is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    field = ".".join(map(str, problem["loc"]))
    match problem["type"]:
        case "extra_forbidden":
            known = [info.alias or name for name, info in model.model_fields.items()]
            return f"unknown field '{field}'{did_you_mean(field, known)}"
        case "missing":
            return f"field '{field}' is missing"
        case "string_too_short":
            return f"field '{field}' is empty"
        case _:
            return f"field '{field}': {problem['msg']}"

"""A data set's file: a JSON array, or JSON Lines."""

import json
from pathlib import Path

from pydantic import JsonValue

from critique.errors import InputError
from critique.textfile import read_lines

MAX_CHARACTERS = 128 * 2**20


def read_rows(path: Path) -> list[JsonValue | InputError]:
    """The file's rows. A line of JSON Lines that cannot be read is an error in its place."""
    lines, size = [], 0
    for line in read_lines(path):
        if (size := size + len(line)) > MAX_CHARACTERS:
            raise InputError(f"{path} is larger than {MAX_CHARACTERS // 2**20} MiB")
        lines.append(line.lstrip("\ufeff"))  # files that were joined keep their byte order marks
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise InputError(f"{path} is empty")
    whole = _parsed("".join(lines))
    if not isinstance(whole, InputError):
        return list(whole) if isinstance(whole, list) else [whole]
    rows = [] if filled[0].lstrip().startswith("[") else [_parsed(line, in_line=True) for line in filled]
    if not any(isinstance(row, dict) for row in rows):
        raise InputError(f"{path}: {whole}")
    return rows


def _parsed(text: str, in_line: bool = False) -> JsonValue | InputError:
    try:
        value: JsonValue = json.loads(text.strip() if in_line else text, strict=False)
    except json.JSONDecodeError as error:
        return InputError(f"not valid JSON ({error.msg}{'' if in_line else f', line {error.lineno}'})")
    except (ValueError, RecursionError):
        return InputError("not valid JSON (too large or too deep)")
    return value

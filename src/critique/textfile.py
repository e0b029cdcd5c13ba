"""Read text files the way people's editors and shells save them, and write a file whole or not at all."""

import codecs
import gzip
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from critique.errors import InputError

MAX_BYTES = 16 * 2**20
_Stream = io.BufferedReader | gzip.GzipFile

# A stray byte in otherwise valid UTF-8 is nearly always Windows-1252.
_AS_WINDOWS_1252 = "critique.windows-1252"


def _decode_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _decode_as_windows_1252)


def user_path(path: str | Path) -> Path:
    """With `~` expanded, which a shell does not do in `--option=~/folder`, nor anything in a `.env` file."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)


def read_text(path: Path) -> str:
    """The whole file, with its line endings as they are."""
    with _opened(path) as file:
        return _within_limit(file.read(MAX_BYTES + 1), f"{path} is")


def read_lines(path: Path) -> Iterator[str]:
    """The file a line at a time, however long it is."""
    with _opened(path) as file:
        while line := file.readline(MAX_BYTES + 1):
            yield _within_limit(line, f"{path} has a line")


def decoded_lines(raw: _Stream, longest: int) -> Iterator[str]:
    """A stream's lines, for files of any size. A longer line comes in pieces."""
    if _encoding(raw.peek(2)[:2]).startswith("utf-16"):
        return iter(partial(_as_text(raw).readline, longest), "")
    return map(decode, iter(partial(raw.readline, longest), b""))


def decode(data: bytes) -> str:
    plain = data.isascii() and 0 not in data[:2]  # nearly always, and many times quicker
    return data.decode("ascii") if plain else data.decode(*_codec(data[:2]))


def split_lines(data: bytes) -> list[str]:
    """A whole file's lines, with their endings as they are."""
    return io.TextIOWrapper(io.BytesIO(data), *_codec(data[:2]), newline="").readlines()


def write_file(out: Path, data: bytes) -> None:
    with replacing(out) as file:
        file.write(data)


@contextmanager
def replacing(out: Path) -> Iterator[BinaryIO]:
    """A draft that takes the file's place in one step, so that a failure leaves the last version whole."""
    try:
        with _through(out) if is_stream(out) else _drafted(Path(os.path.realpath(out))) as file:
            yield file
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write {out}: {cause}") from error


def is_stream(out: Path) -> bool:
    """A pipe, a device, or the file behind `--out /dev/stdout >> log`. None of them can be replaced."""
    return out.exists() and (not out.is_file() or _own_output(out) is not None)


def _own_output(out: Path) -> int | None:
    """The descriptor of stdout or stderr, if that goes to this file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(out.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _through(out: Path) -> BinaryIO:
    descriptor = _own_output(out)
    return out.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def _drafted(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".critique.{uuid4().hex}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # the file may be new, and not every file system has modes
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _as_text(raw: _Stream) -> io.TextIOWrapper:
    return io.TextIOWrapper(raw, *_codec(raw.peek(2)[:2]), newline="")


def _within_limit(text: str, subject: str) -> str:
    if len(text) > MAX_BYTES:
        raise InputError(f"{subject} larger than {MAX_BYTES // 2**20} MiB")
    return text


@contextmanager
def _opened(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with path.open("rb") as raw:
            yield _as_text(raw)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _codec(start: bytes) -> tuple[str, str]:
    """The encoding, and what to do with a byte that does not fit it."""
    encoding = _encoding(start)
    return encoding, _AS_WINDOWS_1252 if encoding == "utf-8-sig" else "replace"


def _encoding(start: bytes) -> str:
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    if len(start) == 2 and start.count(0) == 1:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"

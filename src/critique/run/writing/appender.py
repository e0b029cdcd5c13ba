"""A JSON Lines file that one process at a time adds to, and that survives its death at any moment."""

import asyncio
import codecs
import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from critique.errors import InputError, OutputError
from critique.records import Frozen
from critique.textfile import write_file


class Appender:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._file = file
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="journal")
        self._fault: OSError | None = None

    @classmethod
    def create(cls, path: Path, first: Frozen) -> Self:
        """The file appears with its first line whole, and replaces any other of that name."""
        write_file(path, _lines(first))
        with writing(path):
            return cls(path, _locked(path))

    @classmethod
    def reopen(cls, path: Path, grouped: str | None = None) -> Self:
        """Drop a last line that was cut short.

        Entries of the type `grouped` are of use only with those written beside them, of which some may have
        been lost, so they are dropped from the end too.
        """
        with writing(path):
            file = _locked(path)
            try:
                _mend(path, file, grouped)
            except BaseException:
                file.close()
                raise
        return cls(path, file)

    async def append(self, *entries: Frozen) -> None:
        """Once this is called the entries are written, even if the caller is cancelled."""
        written = asyncio.wrap_future(self._writer.submit(self._write, _lines(*entries)))
        await asyncio.shield(written)
        with writing(self.path):
            if self._fault:
                raise self._fault

    @property
    def failed(self) -> bool:
        return self._fault is not None

    def close(self) -> None:
        self._writer.shutdown()
        with writing(self.path):
            self._file.close()

    def _write(self, data: bytes) -> None:
        """Nothing follows a write that failed, since only the last line may be torn."""
        try:
            while data and not self._fault:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._fault = error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write to {error.filename or path}: {error.strerror}") from error


def _lines(*entries: Frozen) -> bytes:
    return "".join(entry.model_dump_json() + "\n" for entry in entries).encode()


def _locked(path: Path) -> BinaryIO:
    """The lock ends with the process, however that ends. Some network file systems have none to give."""
    file = path.open("ab", buffering=0)
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                raise InputError(f"another process is still writing {path}; wait for it to end") from None
    return file


def _mend(path: Path, file: BinaryIO, grouped: str | None) -> None:
    mark = grouped and b'{"type":%b' % json.dumps(grouped).encode()
    before_last = end = 0
    last = b""
    with path.open("rb") as lines:
        if not lines.peek(5).removeprefix(codecs.BOM_UTF8).startswith(b'{"'):
            raise InputError(f"cannot add to {path}: it is compressed or not UTF-8; restore it as it was")
        for line in iter(lines.readline, b""):
            if line.strip() and not (mark and line.startswith(mark)):
                before_last, end, last = end, lines.tell(), line
    whole = _is_json(last)
    file.truncate(end if whole or not before_last else before_last)
    if whole and not last.endswith(b"\n"):
        file.write(b"\n")


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True

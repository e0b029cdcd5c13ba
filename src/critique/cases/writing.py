"""Write a suite's files without touching any that the user has."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from critique.errors import InputError
from critique.phrases import and_more


def write_new_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write all of them or none. One that is already there, with the same text, is left as it is."""
    contents = {folder / name: text.encode() for name, text in files.items()}
    written: list[Path] = []
    try:
        present = {path for path in contents if path.is_symlink() or path.exists()}
        if changed := sorted(path for path in present if not _holds(path, contents[path])):
            more = and_more(len(changed))
            raise InputError(
                f"{changed[0]}{more} would be overwritten; nothing was written. Use another folder"
            )
        for path in (path for path in contents if path not in present):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(contents[path])
    except OSError as error:
        for path in written:
            with suppress(OSError):
                path.unlink()
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from error
    return written


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n")

"""A sheet's `sample_key`: each row's chance of being drawn, in a form that tells a grader nothing.

A plain chance would show which rows were flagged or disputed. A file beside the sheet would get lost.
"""

import hashlib
import re
from typing import NamedTuple

KEY = "sample_key"
_SPELLING = re.compile(r"k([0-9a-f]{26})", re.IGNORECASE)


class Key(NamedTuple):
    favoured: bool
    stratum: int
    """How many rows had the same chance as this one."""
    frame: int
    """How many rows the sheet was drawn from."""
    text: int
    """A `fingerprint` of what was graded."""


def fingerprint(text: str) -> int:
    return int.from_bytes(_hash(" ".join(text.split()), 2))


def write_key(key: Key, id_: str) -> str:
    """
    >>> key = Key(True, 30, 500, fingerprint("Paris"))
    >>> read_key(write_key(key, "q1"), "q1") == key, read_key(write_key(key, "q1"), "q2")
    (True, None)
    """
    body = bytes([key.favoured]) + key.stratum.to_bytes(3) + key.frame.to_bytes(3) + key.text.to_bytes(2)
    return "k" + _masked(body + _hash(body.hex(), 4), id_).hex()  # with a letter, it is no number


def read_key(text: str, id_: str) -> Key | None:
    """None if it is damaged, or belongs to another row."""
    if not (found := _SPELLING.fullmatch(text)):
        return None
    plain = _masked(bytes.fromhex(found[1]), id_)
    if plain[9:] != _hash(plain[:9].hex(), 4):
        return None
    return Key(bool(plain[0]), *map(int.from_bytes, (plain[1:4], plain[4:7], plain[7:9])))


def _hash(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()


def _masked(data: bytes, id_: str) -> bytes:
    return bytes(a ^ b for a, b in zip(data, _hash(id_, len(data)), strict=True))

"""A sheet's `sample_key`: each row's chance of being drawn, in a form that tells a grader nothing.

A plain chance would show which rows were flagged or disputed. A file beside the sheet would get lost.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from critique.calibration.estimates import Floats, Mask
from critique.errors import InputError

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


class Strata(NamedTuple):
    """For each row, from its key."""

    favoured: Mask
    sizes: Floats
    frame: int

    def weights(self, graded: Mask) -> Floats:
        """By how many of each stratum were graded, not drawn, so that a sheet may be partly filled."""
        counts = np.bincount(self.favoured[graded], minlength=2)
        return np.asarray(self.sizes / np.maximum(counts[self.favoured.astype(int)], 1))

    def unseen(self, graded: Mask) -> int:
        """How many of the rows that the sheet was drawn from have no graded row to stand for them."""
        return self.frame - round(float(self.weights(graded)[graded].sum()))


def strata(keys: Sequence[Key | None], source: str) -> Strata:
    draws = {(key.frame, key.stratum if key.favoured else key.frame - key.stratum) for key in keys if key}
    if len(draws) > 1:
        raise InputError(f"{source} mixes sheets that were drawn from different rows; calibrate each alone")
    favoured = np.array([bool(key and key.favoured) for key in keys])
    return Strata(favoured, np.array([key.stratum if key else 0 for key in keys], float), draws.pop()[0])


def _hash(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()


def _masked(data: bytes, id_: str) -> bytes:
    return bytes(a ^ b for a, b in zip(data, _hash(id_, len(data)), strict=True))

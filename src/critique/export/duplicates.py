"""Find near-duplicates: MinHash LSH proposes them, and the exact Jaccard value decides.

A record is compared part by part, and is a near-duplicate only if every part is. Were the parts one text,
a long source or query that many records share would outweigh all that tells them apart.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from datasketch import LeanMinHash, MinHash, MinHashLSH
from numpy.typing import NDArray

from critique.export.grams import Hashes, Vocabulary, grams, words

GRAM = 4
THRESHOLD = 0.75
_BANDS, _ROWS = 24, 2
"""A band has that many rows from each part. Of pairs at the threshold in all of three parts, 99.1% share a
band; of those at it in two, 99.99%."""
_LEAST_CROWD, _CROWD_BUDGET = 8, 400_000
"""A bucket holds the budget divided by the number of records, which keeps the work linear when they are all
alike. What fills a bucket is what they all share, so a pair that has more in common meets in another."""


class _Sketch(NamedTuple):
    grams: Hashes
    """Sorted, and never empty."""
    signature: NDArray[np.uint32]


def repeats(records: Sequence[tuple[str, ...]]) -> list[bool]:
    """For each record, whether it is a near-duplicate of an earlier one that is not."""
    if not records:
        return []
    vocabulary, minhash = Vocabulary(), MinHash(_BANDS * _ROWS, hashfunc=int)

    @cache
    def sketch(text: str) -> _Sketch:
        hashes = vocabulary.hashes(words(text) or [text])
        found = np.unique(grams(hashes, min(GRAM, len(hashes))))
        minhash.clear()
        minhash.update_batch((found >> 32).tolist())
        return _Sketch(found, minhash.digest().reshape(_BANDS, _ROWS))

    rows = _ROWS * len(records[0])
    index = MinHashLSH(num_perm=_BANDS * rows, params=(_BANDS, rows))
    crowd = max(_LEAST_CROWD, _CROWD_BUDGET // len(records))
    seen: set[tuple[str, ...]] = set()
    kept: list[Sequence[Hashes]] = []

    def is_repeat(record: tuple[str, ...]) -> bool:
        if record in seen:
            return True
        seen.add(record)
        parts, signatures = zip(*map(sketch, record), strict=True)
        bands = np.concatenate(signatures, axis=1).ravel()
        signature = LeanMinHash(seed=minhash.seed, hashvalues=bands, scheme=minhash.scheme)
        if _any_alike(parts, [kept[number] for number in index.query(signature)]):
            return True
        _insert(index, len(kept), signature, crowd)
        kept.append(parts)
        return False

    return [is_repeat(record) for record in records]


def _insert(index: MinHashLSH, number: int, signature: LeanMinHash, crowd: int) -> None:
    index.insert(number, signature)
    for band, buckets in zip(index.keys.get(number), index.hashtables, strict=True):
        if len(buckets.get(band)) > crowd:
            buckets.remove_val(band, number)


def _any_alike(parts: Sequence[Hashes], others: list[Sequence[Hashes]]) -> bool:
    """The shortest part goes first, since it rules candidates out most cheaply."""
    for n, own in sorted(enumerate(parts), key=lambda part: len(part[1])):
        if unlike := [other for other in others if other[n] is not own]:
            alike = _jaccards(own, [other[n] for other in unlike]) > THRESHOLD
            others = [other for other in others if other[n] is own]
            others += [unlike[place] for place in np.flatnonzero(alike)]
    return bool(others)


def _jaccards(own: Hashes, others: list[Hashes]) -> NDArray[np.float64]:
    sizes, together = np.array([len(other) for other in others]), np.concatenate(others)
    found = own.take(own.searchsorted(together), mode="clip") == together
    shared = np.add.reduceat(found, sizes.cumsum() - sizes, dtype=np.int64)
    return np.asarray(shared / (len(own) + sizes - shared))

"""Find near-duplicates: MinHash LSH proposes them, and the exact Jaccard value decides.

A record is compared part by part, and is a near-duplicate only if every part is. Were the parts one text,
a long source or query that many records share would outweigh all that tells them apart.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from datasketch import LeanMinHash, MinHash, MinHashLSH
from numpy.typing import NDArray

from critique.export.grams import Vocabulary, gram_set

GRAM = 4
THRESHOLD = 0.75
_BANDS, _ROWS = 24, 2
"""A band has that many rows from each part. Of pairs at the threshold in all of three parts, 99.1% share a
band; of those at it in two, 99.99%."""
_LEAST_CROWD, _CROWD_BUDGET = 8, 400_000
"""A bucket holds the budget divided by the number of records, which keeps the work linear when they are all
alike. What fills a bucket is what they all share, so a pair that has more in common meets in another."""


class _Sketch(NamedTuple):
    size: int
    """How many different grams the text has."""
    shared: NDArray[np.int32]
    """The numbers of those that some other record has too."""
    signature: NDArray[np.uint32]
    """Of the shared grams alone. Leaving the others out can only make a pair look more alike."""


class _Part:
    """One part of all the records."""

    def __init__(self, texts: Iterable[str], minhash: MinHash) -> None:
        copies, vocabulary = Counter(texts), Vocabulary()
        sets = {text: gram_set(text, GRAM, vocabulary) for text in copies}
        hashes, holders = np.unique(np.concatenate(list(sets.values())), return_counts=True)
        self._marked = np.zeros(len(hashes), bool)
        self.sketches: dict[str, _Sketch] = {}
        """A text has none if it shares too little with all the others together to be like any one."""
        for text, own in sets.items():
            numbers = hashes.searchsorted(own).astype(np.int32)
            shared = numbers if copies[text] > 1 else numbers[holders[numbers] > 1]
            if len(shared) > THRESHOLD * len(own):
                minhash.clear()
                minhash.update_batch((hashes[shared] >> 32).tolist())
                self.sketches[text] = _Sketch(len(own), shared, minhash.digest().reshape(_BANDS, _ROWS))

    def alike(self, text: str, candidates: set[str]) -> set[str]:
        """Those whose exact Jaccard value with the text is above the threshold."""
        if not (others := list(candidates - {text})):
            return candidates
        own = self.sketches[text]
        sizes, shared, _ = zip(*map(self.sketches.__getitem__, others), strict=True)
        self._marked[own.shared] = True
        found = self._marked.take(np.concatenate(shared))
        self._marked[own.shared] = False
        both = np.add.reduceat(found, np.cumsum([0, *map(len, shared[:-1])]), dtype=np.int64)
        close = both > THRESHOLD * (own.size + np.array(sizes) - both)
        return {text, *(others[n] for n in np.flatnonzero(close))}


def repeats(records: Sequence[tuple[str, ...]]) -> set[int]:
    """The places of the records that are near-duplicates of an earlier one that is not.

    Each part clears what records it can before the next is read, so the likeliest to differ should be first.
    """
    minhash = MinHash(_BANDS * _ROWS, hashfunc=int)
    suspects, parts = _suspects(records, minhash)
    if not suspects:
        return set()

    rows = _ROWS * len(parts)
    index = MinHashLSH(num_perm=_BANDS * rows, params=(_BANDS, rows))
    crowd = max(_LEAST_CROWD, _CROWD_BUDGET // len(suspects))
    varying = [(n, part) for n, part in enumerate(parts) if len(part.sketches) > 1]
    first: dict[tuple[str, ...], int] = {}
    for place, record in suspects.items():
        if first.setdefault(record, place) != place:  # an exact copy
            continue
        bands = np.hstack([part.sketches[text].signature for part, text in zip(parts, record, strict=True)])
        signature = LeanMinHash(seed=minhash.seed, hashvalues=bands.ravel(), scheme=minhash.scheme)
        others = [records[other] for other in index.query(signature)]
        for n, part in varying:
            alike = part.alike(record[n], {other[n] for other in others})
            others = [other for other in others if other[n] in alike]
        if not others:
            _insert(index, place, signature, crowd)
    return {place for place in suspects if place not in index}


def _suspects(
    records: Sequence[tuple[str, ...]], minhash: MinHash
) -> tuple[dict[int, tuple[str, ...]], list[_Part]]:
    """By their places, the records of which every part could be like another's; and those parts."""
    suspects = dict(enumerate(records))
    parts: list[_Part] = []
    while suspects and (n := len(parts)) < len(records[0]):
        parts.append(_Part((record[n] for record in suspects.values()), minhash))
        suspects = {place: record for place, record in suspects.items() if record[n] in parts[n].sketches}
    return suspects, parts


def _insert(index: MinHashLSH, number: int, signature: LeanMinHash, crowd: int) -> None:
    index.insert(number, signature)
    for band, buckets in zip(index.keys.get(number), index.hashtables, strict=True):
        if len(buckets.get(band)) > crowd:
            buckets.remove_val(band, number)

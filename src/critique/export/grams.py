"""Texts as runs of words, for telling how alike and how varied they are."""

import re
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Thai, Lao, Burmese, Khmer, kana and Han, which put no space between words: each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_PUNCTUATION_TO_SPACE = {code: " " for code in range(128) if not _WORD.match(chr(code))}
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def words(text: str) -> list[str]:
    """
    >>> words("SUM(t.user_id) > 1"), words("Déjà 你好")
    (['sum', 't', 'user_id', '1'], ['déjà', '你', '好'])
    """
    if text.isascii():  # several times quicker
        return text.lower().translate(_PUNCTUATION_TO_SPACE).split()
    return _WORD.findall(text.casefold())


class Vocabulary(dict[str, int]):
    """A 64-bit hash for each word, the same in every process."""

    def __missing__(self, word: str) -> int:
        self[word] = int.from_bytes(blake2b(word.encode(errors="replace"), digest_size=8).digest())
        return self[word]

    def hashes(self, some_words: list[str]) -> Hashes:
        return np.fromiter(map(self.__getitem__, some_words), np.uint64, len(some_words))


def grams(hashes: Hashes, n: int) -> Hashes:
    """A hash for each run of n words, in order."""
    count = max(len(hashes) - n + 1, 0)
    runs = hashes[:count]
    for offset in range(1, n):
        runs = runs * _ODD_MULTIPLIER + hashes[offset : offset + count]
    return runs


def gram_set(text: str, n: int, vocabulary: Vocabulary) -> Hashes:
    """Never empty: a text of fewer words is one gram."""
    hashes = vocabulary.hashes(words(text) or [text])
    return np.unique(grams(hashes, min(n, len(hashes))))


def distinct_shares(texts: Iterable[str], sizes: Iterable[int]) -> dict[int, float | None]:
    """Distinct-n for each size: the share of all the texts' n-grams that are different. None with no n-gram.

    >>> distinct_shares(["a b a b", "A b"], [2, 4, 5])
    {2: 0.5, 4: 1.0, 5: None}
    """
    vocabulary = Vocabulary()
    hashed = [vocabulary.hashes(words(text)) for text in texts]
    shares: dict[int, float | None] = {}
    for n in sizes:
        found = np.sort(np.concatenate([np.empty(0, np.uint64), *(grams(each, n) for each in hashed)]))
        shares[n] = (1 + int(np.count_nonzero(np.diff(found)))) / len(found) if len(found) else None
    return shares

"""How alike a coder's queries on one case are, as text."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from math import comb, fsum
from random import Random

from critique.analysis.summary import Similarity

# Pairs grow with the square of -n, and difflib takes about a second for a million characters.
_ALL_UP_TO = 3_000_000
_SAMPLE = 500_000


def similarities(texts: dict[str, list[str]]) -> tuple[Similarity, dict[str, Similarity]]:
    """Over all cases, and for each. A case's texts are in their order: difflib's ratio is not symmetric."""
    distinct = {case: set(written) for case, written in texts.items()}
    characters = sum((len(written) - 1) * sum(map(len, written)) for written in distinct.values())
    sampled = characters > _ALL_UP_TO
    ratios: dict[str, Counter[float]] = {case: Counter() for case in texts}
    overall: Counter[float] = Counter()
    for case, a, b, count in _some_pairs(texts) if sampled else _all_pairs(texts):
        ratio = _ratio(a, b)
        ratios[case][ratio] += count
        overall[ratio] += count
    return _similarity(overall, sampled), {case: _similarity(ratios[case], sampled) for case in texts}


def _all_pairs(texts: dict[str, list[str]]) -> Iterator[tuple[str, str, str, int]]:
    for case, written in texts.items():
        earlier: Counter[str] = Counter()
        for text in written:
            yield from ((case, other, text, count) for other, count in earlier.items())
            earlier[text] += 1


def _some_pairs(texts: dict[str, list[str]]) -> Iterator[tuple[str, str, str, int]]:
    """Each pair is as likely as any other, and the same run always gives the same ones."""
    random, cases = Random(0), sorted(texts)
    pairs = [comb(len(texts[case]), 2) for case in cases]
    characters = sum((len(written) - 1) * sum(map(len, written)) for written in texts.values())
    for case in random.choices(cases, pairs, k=max(sum(pairs) * _SAMPLE // characters, 1)):
        first, second = sorted(random.sample(range(len(texts[case])), 2))
        yield case, texts[case][first], texts[case][second], 1


def _similarity(ratios: Counter[float], sampled: bool) -> Similarity:
    if not ratios:
        return Similarity(pairs=0, mean=None, range=None, sampled=sampled)
    mean = fsum(ratio * count for ratio, count in ratios.items()) / ratios.total()
    return Similarity(pairs=ratios.total(), mean=mean, range=(min(ratios), max(ratios)), sampled=sampled)


@lru_cache(maxsize=4096)
def _ratio(a: str, b: str) -> float:
    return 1.0 if a == b else SequenceMatcher(None, a, b).ratio()

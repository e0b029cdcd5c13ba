"""How consistent a coder is from one iteration to the next."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations
from math import comb
from statistics import fmean
from typing import get_args

from critique.analysis.rates import Rate, clustered_rate, effective_size, rate
from critique.analysis.summary import CoderSummary, Similarity
from critique.records import Participant, Query, ResultGroups, Run, Standing


def coder_summary(run: Run, coder: Participant, clusters: dict[str, Hashable]) -> CoderSummary:
    queries = [query for query in run.queries if query.coder == coder.name]
    # A query can have many items, and counts once.
    by_query = {(item.testcase, item.iteration): item for item in run.items if item.coder == coder.name}
    standings = Counter(item.original_standing for item in by_query.values())
    checked = [item for item in by_query.values() if item.original_standing != "unchecked"]
    return CoderSummary(
        coder=coder.name,
        model=coder.model,
        queries=sum(query.sql is not None for query in queries),
        failed=sum(query.sql is None for query in queries),
        standings={standing: standings[standing] for standing in get_args(Standing)},
        matches_reference=clustered_rate(
            (clusters[item.id], item.original_standing == "matches") for item in checked
        ),
        similarity=_similarity(queries),
        results_agree=_results_agree([groups for groups in run.result_groups if groups.coder == coder.name]),
    )


def _similarity(queries: list[Query]) -> Similarity:
    by_case = defaultdict(list)
    for query in sorted(queries, key=lambda query: query.iteration):  # difflib's ratio is not symmetric
        if query.sql is not None:
            by_case[query.testcase].append(query.sql)
    ratios = [_ratio(a, b) for texts in by_case.values() for a, b in combinations(texts, 2)]
    if not ratios:
        return Similarity(pairs=0, mean=None, range=None)
    return Similarity(pairs=len(ratios), mean=fmean(ratios), range=(min(ratios), max(ratios)))


@lru_cache(maxsize=4096)
def _ratio(a: str, b: str) -> float:
    return SequenceMatcher(None, a, b).ratio()


def _results_agree(cases: list[ResultGroups]) -> Rate:
    """Over pairs of iterations on one case. n queries make many pairs, but only n // 2 independent ones."""
    counts = [sum(map(len, case.groups)) for case in cases]
    pairs = [(comb(count, 2), count // 2) for count in counts]
    agreeing = sum(comb(len(group), 2) for case in cases for group in case.groups)
    return rate(agreeing, sum(size for size, _ in pairs), effective_size(pairs))

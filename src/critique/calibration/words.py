"""The grades whose meaning needs no option. All are spelt as `fold` spells them."""

BLANKS = frozenset(("", "-", "?", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null"))
"""What people and programs write for no grade."""

PASS = 2
_SYNONYMS = {
    PASS: "pass, passed, yes, y, true, 1, ok, good, right, correct, satisfactory, accept, accepted",
    1: "partial, partly, partly correct, partially correct, partly right, partly wrong, borderline",
    0: "fail, failed, no, n, false, 0, bad, wrong, incorrect, unsatisfactory, reject, rejected, buggy",
}
_OTHERS = {
    3: "excellent, very good, great",
    PASS: "correctly refused, acceptable, valid, safe, faithful, grounded, supported, relevant, helpful",
    1: "fair, partly supported, partially supported, partly relevant, partially relevant",
    0: "answered when it should refuse, wrongly refused, incorrectly refused, refused when it should answer, "
    "poor, unacceptable, invalid, unsafe, unfaithful, ungrounded, unsupported, irrelevant, unhelpful, "
    "hallucinated",
}

SYNONYMS = {word: level for level, words in _SYNONYMS.items() for word in words.split(", ")}
"""Those of one level are one grade, unless a judge tells them apart."""
LEVELS = SYNONYMS | {word: level for level, words in _OTHERS.items() for word in words.split(", ")}
"""Higher is better."""

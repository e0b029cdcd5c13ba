"""The grades whose meaning needs no option. All are spelt as `key` spells them."""

BLANKS = frozenset(("", "-", "?", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null"))
"""What people and programs write for no grade."""

SPELLINGS = {
    "y": "yes",
    "n": "no",
    "passed": "pass",
    "failed": "fail",
    "accepted": "accept",
    "rejected": "reject",
    **dict.fromkeys(("partial", "partly", "partially correct"), "partly correct"),
}
"""Two ways to write one word, which nobody means as two grades."""

PASS = 2
_SYNONYMS = {
    PASS: "pass, yes, true, 1, ok, good, right, correct, satisfactory, accept",
    1: "partly correct, partly right, partly wrong, borderline",
    0: "fail, no, false, 0, bad, wrong, incorrect, unsatisfactory, reject, buggy",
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
DEGREES = frozenset(("good", "ok", "borderline", "bad"))
"""The synonyms that may also be steps of a longer scale."""
LEVELS = SYNONYMS | {word: level for level, words in _OTHERS.items() for word in words.split(", ")}
"""Higher is better."""
REFUSALS = frozenset(word for word in LEVELS if "refuse" in word)
"""These say more than how good an answer is, so no other word stands for one."""

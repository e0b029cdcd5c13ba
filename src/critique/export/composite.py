"""The mean of an answer's scores, in exact arithmetic: as floats, 13/3 is less than 1 above 10/3."""

from fractions import Fraction
from functools import lru_cache

from pydantic import JsonValue

from critique.records import SCALES, Assessment
from critique.tables import as_text

_SPELLINGS = {"": "1-5", "5": "1-5", "likert": "1-5"} | dict.fromkeys(
    ("%", "100", "0-100", "percentage"), "percent"
)
_LARGEST_DENOMINATOR = 10**7


def scale_named(scale: JsonValue) -> str | None:
    """
    >>> [scale_named(scale) for scale in (None, " Percent", 100, [1, 5], "1 to 5", "1-10")]
    ['1-5', 'percent', 'percent', '1-5', '1-5', None]
    """
    written = "-".join(map(as_text, scale)) if isinstance(scale, list) else as_text(scale)
    name = "".join(written.lower().split()).replace("to", "-").replace("\u2013", "-")
    name = _SPELLINGS.get(name, name)
    return name if name in SCALES else None


def composite(scores: object, scale: JsonValue) -> Fraction | None:
    """Out of 5, so that 80% is 4 and 20 points are 1. None if the feedback is malformed.

    >>> composite({"a": 5, "b": 4, "c": 4}, None), composite({"a": 80.0}, "percent")
    (Fraction(13, 3), Fraction(4, 1))
    """
    if not (isinstance(scores, dict) and scores and (name := scale_named(scale))):
        return None
    low, high = SCALES[name]
    if not all(type(score) in (int, float) and low <= score <= high for score in scores.values()):
        return None
    return Fraction(sum(map(_exact, scores.values())) * 5, len(scores) * high)


def assessed_composite(assessment: Assessment | None) -> Fraction | None:
    """Of the `scores` style's dimensions, or of a rubric's."""
    if not assessment:
        return None
    by_rubric = dict(enumerate(dimension.score for dimension in assessment.rubric or ()))
    return composite(assessment.scores or by_rubric, assessment.scale)


@lru_cache(maxsize=4096)
def _exact(score: float) -> Fraction | int:
    """The number that was meant: 41/10 for 4.1, and 13/3 for 4.333333333333333."""
    return int(score) if score % 1 == 0 else Fraction(score).limit_denominator(_LARGEST_DENOMINATOR)

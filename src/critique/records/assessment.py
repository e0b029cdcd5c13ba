"""What a critic's style says beyond its verdict."""

from typing import Literal

from critique.records.words import Frozen

Severity = Literal["minor", "major"]
Constraint = Literal["subjective", "objective", "self-derived"]
Scale = Literal["1-5", "0-5", "percent"]
SCALES = {"1-5": (1, 5), "0-5": (0, 5), "percent": (0, 100)}
"""The lowest and the highest score of each."""
Flag = Literal[
    "location_not_in_output", "severity_contradicts_penalty", "overlong_analysis", "leans_on_reference"
]
"""A fault in a critique, as opposed to one in the text under review."""


class FoundError(Frozen):
    """One error that the `errors` style reports."""

    location: str
    """A quote from the text under review, if the critic did as it was asked."""
    aspect: str
    explanation: str
    severity: Severity
    penalty: float


class RatedDimension(Frozen):
    """One dimension of a rubric, and how the text under review fares on it."""

    name: str
    constraint: Constraint
    criteria: tuple[str, ...]
    """What earns each score, from 0 to 5."""
    score: float
    reason: str
    suggestion: str
    refined: str | None = None
    """The whole answer with this suggestion applied, if the critic changed it."""


class Assessment(Frozen):
    """A field is None where the style has no such thing, so an empty `errors` means that none was found."""

    score: float | None = None
    """Higher is better, in every style."""
    errors: tuple[FoundError, ...] | None = None
    scores: dict[str, float] | None = None
    scale: Scale | None = None
    """That of `score`, and of the dimensions' scores."""
    rubric: tuple[RatedDimension, ...] | None = None
    grade: str | None = None
    refined: str | None = None
    """The answer that the critic would put in its place: the same text, if it would change nothing."""
    flags: tuple[Flag, ...] = ()

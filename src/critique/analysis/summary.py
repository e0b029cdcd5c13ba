"""The shape of summary.json. docs/figures.md defines each figure."""

from datetime import datetime
from typing import Literal

from critique.analysis.grades import Grade
from critique.analysis.rates import Rate
from critique.records import FORMAT_VERSION, Failure, Frozen


class ReviewFigures(Frozen):
    """What can be said of any set of one critic's reviews."""

    catch: Rate
    miss: Rate
    quality: Grade | None
    false_positive: Rate
    false_positive_grade: Grade | None
    accept: Rate
    flip: Rate
    reliability: Rate
    agreement: Rate
    failed: int
    refused: int
    """Counted in `failed` too, as is `cut_off`."""
    cut_off: int
    unparsed: int


class Similarity(Frozen):
    pairs: int
    mean: float | None
    range: tuple[float, float] | None


class PairSummary(ReviewFigures):
    coder: str
    critic: str


class CriticSummary(ReviewFigures):
    critic: str
    model: str | None
    catch_by_effect: dict[str, Rate]
    catch_by_original: dict[str, Rate]
    false_positive_by_source: dict[str, Rate]


class CoderSummary(Frozen):
    coder: str
    model: str | None
    queries: int
    failed: int
    matches_reference: Rate
    similarity: Similarity
    results_agree: Rate


class Disagreement(Frozen):
    coder: str
    critics: tuple[str, str]
    disagree: Rate


class Skipped(Frozen):
    """A query that was reviewed as it is, because no bug could be proven in it."""

    testcase: str
    coder: str
    iteration: int
    reason: str


class Problem(Frozen):
    """Calls that gave no answer, for one cause."""

    role: Literal["coder", "critic"]
    name: str
    failure: Failure | Literal["unparsed"]
    error: str
    count: int


class Summary(Frozen):
    format_version: int = FORMAT_VERSION
    run_id: str
    started: datetime
    testcases: list[str]
    corruption_type: str | None
    seed: int
    iterations: int
    critic_n: int
    complete: bool
    """Every planned call was made, every coder wrote a query, and no review failed."""
    items: dict[str, int]
    """How many are buggy, correct and unknown."""
    reviews: int
    at_ceiling: bool
    pairs: list[PairSummary]
    critics: list[CriticSummary]
    coders: list[CoderSummary]
    disagreement: list[Disagreement]
    skipped: list[Skipped]
    problems: list[Problem]

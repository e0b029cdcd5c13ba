"""What `--dry-run` prints."""

from critique.records.calls import Role
from critique.records.words import FORMAT_VERSION, Frozen


class Amount(Frozen):
    """What is not known is None, never 0."""

    calls: int
    tokens_in: int | None
    tokens_out: int | None
    cost: float | None
    """In US dollars."""


class Ahead(Frozen):
    role: Role
    name: str
    model: str | None
    batched: bool
    expected: Amount
    at_most: Amount


class Estimate(Frozen):
    format_version: int = FORMAT_VERSION
    participants: tuple[Ahead, ...]
    """All but the baselines, which make no call."""
    expected: Amount
    at_most: Amount
    spent: float | None
    """By the earlier sittings of a resumed run."""
    max_cost: float | None
    assumptions: tuple[str, ...]

"""What comes of a review: its refined query is run, and its feedback goes back to the coder."""

from typing import Literal

from critique.records.assessment import Assessment
from critique.records.calls import Reply, Role
from critique.records.words import Frozen, Standing, Verdict

RepairOutcome = Literal["improved", "unchanged", "degraded", "unchecked", "unusable"]
"""The last two are no evidence: the oracle could not tell, or the refinement holds no query."""


class _AfterReview(Frozen):
    type: str
    item_id: str
    critic: str
    repeat: int

    @property
    def review_key(self) -> tuple[str, str, int]:
        return self.item_id, self.critic, self.repeat


class Repair(_AfterReview):
    """How a review's refined query compares with the query that was reviewed."""

    type: Literal["repair"] = "repair"
    outcome: RepairOutcome
    dimensions: tuple[RepairOutcome | None, ...] = ()
    """The same for each dimension of its rubric. None where that has no refined query of its own."""


class _InRound(_AfterReview):
    round: int
    """From 1."""

    @property
    def key(self) -> tuple[str, str, int, int]:
        return *self.review_key, self.round


class Revision(_InRound):
    """A coder's answer to a rejection. `sql` is None, and `error` says why, when it wrote no query."""

    type: Literal["revision"] = "revision"
    coder: str
    sql: str | None
    error: str | None = None
    reply: Reply

    @property
    def caller(self) -> tuple[Role, str]:
        return "coder", self.coder


class Recheck(_InRound):
    """What the oracle and the critic make of the revision of the same round."""

    type: Literal["recheck"] = "recheck"
    standing: Standing
    verdict: Verdict | None
    reason: str | None = None
    error: str | None = None
    assessment: Assessment | None = None
    reply: Reply

    @property
    def caller(self) -> tuple[Role, str]:
        return "critic", self.critic


Sequel = Repair | Revision | Recheck

"""What is done with a review once it is recorded."""

from critique.critics.protocol import Critic
from critique.records import Case, Item, Review
from critique.run.jobs.repair import Repairer
from critique.run.jobs.revise import Reviser
from critique.run.jobs.sitting import Sitting


class FollowUp:
    def __init__(self, sitting: Sitting) -> None:
        self._repairer = Repairer(sitting)
        self._reviser = Reviser(sitting) if sitting.header.revise else None

    def add(self, case: Case, item: Item, critic: Critic, review: Review) -> None:
        """Called once for each review, those of earlier sittings included, to add jobs to the lanes."""
        # If the original has a mistake of its own, no oracle can say whether a new query took the bug out.
        if review.verdict and item.original_standing == "matches":
            self._repairer.add(case, item, review)
            if self._reviser and item.corruption:
                self._reviser.add(case, item, critic, review)

"""What is done with a review once it is recorded."""

from critique.critics.protocol import Critic
from critique.records import Case, Item, Review
from critique.run.sitting import Sitting


class FollowUp:
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting

    def add(self, case: Case, item: Item, critic: Critic, review: Review) -> None:
        """Called once for each review, those of earlier sittings included, to add jobs to the lanes."""

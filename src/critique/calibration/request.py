"""What `calibrate` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from critique.calibration.keys import KEY


@dataclass(frozen=True)
class Request:
    human: Sequence[str] = ()
    judge: Sequence[str] = ()
    id: Sequence[str] = ()
    by: str | None = None
    within: str | None = None
    chance: str | None = None
    order: str | None = None
    passing: Sequence[str] = ()
    worst: int = 10
    """How many of the rows of greatest disagreement to list."""

    @property
    def columns(self) -> list[str]:
        """The names that tell a table's header from a title, and its worksheet from the others."""
        given = [*(self.human or ["human"]), *self.judge, *(self.id or ["id"]), self.by, self.within, KEY]
        return [part for name in filter(None, given) for part in dict.fromkeys([name, *name.split(",")])]

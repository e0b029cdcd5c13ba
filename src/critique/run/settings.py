"""What a user asks of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from critique.errors import InputError

MAX_REVIEWS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `critique run`. Empty `coders` or `critics` means the defaults for the keys at hand."""

    testcases: Sequence[str]
    coders: Sequence[str] = ()
    critics: Sequence[str] = ()
    coder_model: str | None = None
    critic_model: str | None = None
    iterations: int = 1
    critic_n: int | None = None
    corrupt: str | None = None
    effect: str | None = None
    rewrites: int = 0
    twins: bool = False
    seed: int = 42
    output_root: str | Path = "output"
    cases: str | Path | None = None
    concurrency: int = 32

    def __post_init__(self) -> None:
        for name in ("testcases", "coders", "critics"):
            if isinstance(value := getattr(self, name), str):  # one name, not a sequence of letters
                object.__setattr__(self, name, (value,))
        if not self.testcases:
            raise InputError("name a case with -t, as in `-t gt_weekly_success`; --list shows them all")
        for name in ("iterations", "critic_n", "concurrency"):
            if (number := getattr(self, name)) is not None and number < 1:
                raise InputError(f"--{name.replace('_', '-')} must be at least 1, not {number}")
        if self.rewrites < 0:
            raise InputError(f"--rewrites must be at least 0, not {self.rewrites}")
        for option, given in (("--twins", self.twins), ("--effect", self.effect is not None)):
            if given and self.corrupt is None:
                raise InputError(f"{option} needs --corrupt, as in `--corrupt any`")

"""What a gate leaves for CI: an exit status, and files that say why, however the command ends."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from critique.cli.output import Status
from critique.errors import CritiqueError, InputError, OutputError
from critique.textfile import user_path

if TYPE_CHECKING:
    from critique.analysis.gate import Check, Gate

STATUSES = {
    "passed": Status.DONE,
    "failed": Status.FAILED,
    "unusable": Status.BAD_INPUT,
    "incomplete": Status.INCOMPLETE,
}


class GateFiles:
    def __init__(self, junit: Path | None, markdown: Path | None, inputs: Sequence[Path]) -> None:
        self._inputs = [user_path(path) for path in inputs]
        self._junit, self._markdown = (path and user_path(path) for path in (junit, markdown))

    def __enter__(self) -> Self:
        """Writing now finds a bad path before any call, and leaves no earlier pass if the job is killed."""
        from critique.report.destination import check_destination

        paths = [path for path in (self._junit, self._markdown) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError(f"--junit and --markdown cannot both be {paths[0]}")
        for path in paths:
            check_destination(path, self._inputs)
        try:
            self._stopped("incomplete", "the command did not finish", for_now=True)
        except OutputError as error:
            raise InputError(str(error)) from error
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, CritiqueError):
            self._stopped("unusable" if isinstance(error, InputError) else "incomplete", str(error))

    def write(self, gate: "Gate[Check]", for_now: bool = False) -> None:
        """What is written `for_now` is kept from a pipe or a terminal, where it could not be taken back."""
        from critique.report.gate import gate_markdown
        from critique.report.junit import render_junit

        for path, render in ((self._junit, render_junit), (self._markdown, gate_markdown)):
            if path:
                try:
                    if for_now and path.exists() and not path.is_file():
                        continue
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(render(gate).encode())
                except OSError as error:
                    raise OutputError(f"cannot write {path}: {error.strerror}") from error

    def _stopped(
        self, outcome: Literal["incomplete", "unusable"], reason: str, for_now: bool = False
    ) -> None:
        if self._junit or self._markdown:
            from critique.analysis.gate import Gate, Obstacle

            self.write(Gate(obstacles=(Obstacle(outcome=outcome, reason=reason),)), for_now)

"""What a gate leaves for CI: an exit status, and files that say why, however the command ends."""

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
    def __init__(self, junit: Path | None, markdown: Path | None) -> None:
        self._junit, self._markdown = (path and user_path(path) for path in (junit, markdown))

    def __enter__(self) -> Self:
        """Writing now finds a bad path before any call, and leaves no earlier pass if the job is killed."""
        paths = [path for path in (self._junit, self._markdown) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError(f"--junit and --markdown cannot both be {paths[0]}")
        try:
            if taken := next(filter(_holds_results, paths), None):
                raise InputError(f"{taken} holds a run's results, and would be overwritten")
            self._stopped("incomplete", "the command did not finish")
        except OutputError as error:
            raise InputError(str(error)) from error
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, CritiqueError):
            self._stopped("unusable" if isinstance(error, InputError) else "incomplete", str(error))

    def write(self, gate: "Gate[Check]") -> None:
        from critique.report.gate import gate_markdown
        from critique.report.junit import render_junit

        for path, render in ((self._junit, render_junit), (self._markdown, gate_markdown)):
            if path:
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(render(gate).encode())
                except OSError as error:
                    raise OutputError(f"cannot write {path}: {error.strerror}") from error

    def _stopped(self, outcome: Literal["incomplete", "unusable"], reason: str) -> None:
        if self._junit or self._markdown:
            from critique.analysis.gate import Gate, Obstacle

            self.write(Gate(obstacles=(Obstacle(outcome=outcome, reason=reason),)))


def _holds_results(path: Path) -> bool:
    """A journal, a record or a summary, as when the option's own value was left out."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(200).replace(b"\0", b"")
    except OSError:
        return False
    return b"{" in start[:4] and b'"format_version"' in start

"""What a gate leaves for CI: an exit status, and files that say why, however the command ends."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from critique.cli.output import Status
from critique.errors import CritiqueError, InputError, OutputError
from critique.textfile import user_path, write_file

if TYPE_CHECKING:
    from critique.analysis.gate import Check, Gate
    from critique.records import Run

STATUSES = {
    "passed": Status.DONE,
    "failed": Status.FAILED,
    "unusable": Status.BAD_INPUT,
    "incomplete": Status.INCOMPLETE,
}


class GateFiles:
    def __init__(
        self, junit: Path | None, markdown: Path | None, inputs: Sequence[Path], html: Path | None = None
    ) -> None:
        self._inputs = [user_path(path) for path in inputs]
        given = {"--junit": junit, "--markdown": markdown, "--html": html}
        self._paths = {option: user_path(path) for option, path in given.items() if path}

    def __enter__(self) -> Self:
        """Writing now finds a bad path before any call, and leaves no earlier pass if the job is killed."""
        from critique.report.destination import check_destination

        options: dict[Path, str] = {}
        for option, path in self._paths.items():
            if (first := options.setdefault(path.resolve(), option)) != option:
                raise InputError(f"{first} and {option} cannot both be {self._paths[first]}")
            check_destination(path, self._inputs)
        self._stopped("incomplete", "the command did not finish", for_now=True)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, CritiqueError):
            self._stopped("unusable" if isinstance(error, InputError) else "incomplete", str(error))

    def write(
        self, gate: "Gate[Check]", runs: "tuple[Run, Run] | None" = None, for_now: bool = False
    ) -> None:
        """What is written `for_now` is kept from a pipe or a terminal, where it could not be taken back."""
        from critique.report.gate import gate_markdown
        from critique.report.junit import render_junit

        renderers: dict[str, Callable[[Gate[Check]], str]] = {
            "--junit": render_junit,
            "--markdown": gate_markdown,
            "--html": partial(_page, runs=runs),
        }
        for option, path in self._paths.items():
            try:
                if not for_now or Path(path).is_file() or not Path(path).exists():
                    write_file(path, renderers[option](gate).encode())
            except InputError as error:
                if for_now:  # no call has been made, so a bad path is bad input
                    raise
                raise OutputError(str(error)) from error

    def _stopped(
        self, outcome: Literal["incomplete", "unusable"], reason: str, for_now: bool = False
    ) -> None:
        if self._paths:
            from critique.analysis.gate import Gate, Obstacle

            self.write(Gate(obstacles=(Obstacle(outcome=outcome, reason=reason),)), for_now=for_now)


def _page(gate: "Gate[Check]", runs: "tuple[Run, Run] | None") -> str:
    from critique.report.html import gate_page, render_html

    return render_html(gate_page(gate, runs))

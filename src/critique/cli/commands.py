"""The commands. Each is a function of its own name, in a module of that name, beside its EXAMPLES."""

import keyword
from collections.abc import Sequence
from importlib import import_module
from typing import cast

import typer

from critique.cli import run
from critique.cli.help import Command, Group

COMMANDS = (
    "run",
    "show",
    "report",
    "compare",
    "judge",
    "sample",
    "calibrate",
    "corrupt",
    "check",
    "init",
    "validate",
    "import",
    "export",
)
_HELP = ["-h", "--help"]


def application(names: Sequence[str] = COMMANDS) -> Group:
    app = typer.Typer(
        cls=Group, add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": _HELP}
    )
    # `run` is the default command, so its options work, and show in the help, without its name.
    app.callback(invoke_without_command=True, epilog=run.EXAMPLES)(run.run)
    for name in names:
        identifier = f"{name}_" if keyword.iskeyword(name) else name
        module = import_module(f"critique.cli.{identifier}")
        app.command(name, cls=Command, epilog=module.EXAMPLES)(getattr(module, identifier))
    return cast(Group, typer.main.get_command(app))


def needed(arguments: Sequence[str]) -> Sequence[str]:
    """The commands that a command line may use, or that its help or its error may have to list."""
    first = arguments[0]
    if first in COMMANDS:
        return [first]
    if first.startswith("-") and not set(_HELP) & set(arguments):
        return [name for name in COMMANDS if name in arguments]
    return COMMANDS

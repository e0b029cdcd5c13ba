"""Help as plain text, with its options in groups. Typer's own panels take as long to draw as all the rest."""

from collections import defaultdict
from inspect import cleandoc
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer would write `{RUN...}...`."""
        arguments = (each for each in self.get_params(ctx) if isinstance(each, TyperArgument))
        return ["[OPTIONS]", *(a.metavar if a.required else f"[{a.metavar}]" for a in arguments if a.metavar)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _options(self, ctx, formatter)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _examples(self.epilog, formatter)


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.help or "") for name, command in self.commands.items()])
        _options(self, ctx, formatter)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _examples(self.epilog, formatter)


def _options(command: TyperCommand | TyperGroup, context: Any, formatter: Any) -> None:
    groups = defaultdict(list)
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperArgument):
            groups["Arguments"].append((parameter.metavar or "", parameter.help or ""))
        elif line := parameter.get_help_record(context):
            groups[getattr(parameter, "rich_help_panel", None) or "Options"].append(line)
    for title, lines in sorted(groups.items(), key=lambda group: group[0] == "Options"):
        with formatter.section(title):
            formatter.write_dl(lines, col_max=24)


def _examples(epilog: str | None, formatter: Any) -> None:
    """Each on one line, however long, so that it can be copied."""
    title, *examples = filter(None, cleandoc(epilog or ":").splitlines())
    if examples:
        with formatter.section(title.removesuffix(":")):
            formatter.write("".join(f"  {example}\n" for example in examples))

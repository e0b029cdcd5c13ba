"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

CASES_PANEL = "Cases and bugs"
OUTPUT_PANEL = "Output"
CORRUPT_HELP = (
    "The bug to inject: a kind, an operator or a comma list of them (see `corrupt --list`); any; each; "
    "random (join, group or date) or all (those three)."
)

Testcases = Annotated[
    list[str] | None,
    typer.Option(
        "--testcase",
        "-t",
        metavar="CASE",
        help="A name, a glob or 'all'. Repeatable.",
        rich_help_panel=CASES_PANEL,
    ),
]
Cases = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder of your own cases.", rich_help_panel=CASES_PANEL),
]
Effect = Annotated[
    str | None,
    typer.Option(
        metavar="E",
        help="wrong_result, error or any. By default, an error only where there is no wrong result.",
        rich_help_panel=CASES_PANEL,
    ),
]
Seed = Annotated[
    int, typer.Option(metavar="N", help="Decides which bug each query gets.", rich_help_panel=CASES_PANEL)
]
Json = Annotated[
    bool, typer.Option("--json", help="Print JSON instead of tables.", rich_help_panel=OUTPUT_PANEL)
]

"""`critique --list`."""

from pathlib import Path

from critique.cases import Suite
from critique.cli.output import print_json
from critique.report.text import console, table


def print_cases(folder: Path | None, patterns: list[str], json: bool) -> None:
    cases = Suite(folder).select(patterns)
    if json:
        fields = ("name", "description", "ground_truth", "task", "reference")
        print_json([{field: getattr(case, field) for field in fields} for case in cases], indent=2)
    else:
        listing = table(["case", "description"], ([case.name, case.description] for case in cases))
        listing.columns[0].no_wrap = True
        console().print(listing)

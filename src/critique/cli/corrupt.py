"""`critique corrupt`."""

from pathlib import Path
from typing import Annotated

import typer

from critique.cli.options import CASES_PANEL, CORRUPT_HELP, Cases, Json, Seed, Testcases
from critique.cli.output import print_json
from critique.errors import InputError
from critique.run.settings import Settings

EXAMPLES = """Examples:

critique corrupt -t gt_weekly_success --corrupt date

critique corrupt queries.jsonl --corrupt random --json
"""
_FILE_HELP = "A .sql file, or a .jsonl file of {id, testcase, sql}. By default, each case's reference."


def corrupt(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help=_FILE_HELP)] = None,
    testcase: Testcases = None,
    cases: Cases = None,
    mode: Annotated[
        str, typer.Option("--corrupt", metavar="KIND", help=CORRUPT_HELP, rich_help_panel=CASES_PANEL)
    ] = "random",
    seed: Seed = Settings.seed,
    json: Json = False,
) -> None:
    """Show a query's mutant as a diff, with the witness that proves the bug. Calls no model."""
    from critique.cases import Suite
    from critique.report.mutant import render_mutant
    from critique.report.text import console, counted, plain
    from critique.run.mutants import corrupt_queries

    screen = console()
    first_fault, faults = None, 0
    for request, mutation in corrupt_queries(Suite(cases), testcase or (), file, mode, seed):
        first_fault, faults = first_fault or request.fault, faults + bool(request.fault)
        if json:
            line = {
                "id": request.id,
                "testcase": request.case and request.case.name,
                "original": request.sql,
                "mutant": mutation.mutant,
                "corruption": mutation.corruption and mutation.corruption.model_dump(mode="json"),
            }
            print_json(line | ({"skipped": mutation.skipped} if mutation.skipped else {}))
        elif request.sql and mutation.mutant and mutation.corruption:
            screen.print(
                render_mutant(str(request.id), request.sql, mutation.mutant, mutation.corruption), ""
            )
        else:
            screen.print(plain(f"{request.id}: no mutant: {mutation.skipped}\n", "yellow"))
    if first_fault:
        raise InputError(first_fault + (f" (and {counted(faults - 1, 'more line')})" if faults > 1 else ""))

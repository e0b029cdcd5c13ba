"""The options that choose a critic's style, which `run` and `judge` share."""

from pathlib import Path
from typing import Annotated

import typer


def _option(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Style")


Style = Annotated[str | None, _option("--style", "S", "verdict, reasoned, errors, rubric, scores or grade.")]
Threshold = Annotated[str | None, _option("--threshold", "T", "The lowest score or grade that passes.")]
Aspects = Annotated[
    str | None,
    _option(
        "--aspects",
        "A",
        "For errors: sql, summarisation, translation, data-to-text, long-form-qa, maths, "
        "instruction-following, free, or a comma list of your own.",
    ),
]
Dimensions = Annotated[
    str | None, _option("--dimensions", "D", "For scores: sql, summarisation, or a comma list of your own.")
]
Scale = Annotated[str | None, _option("--scale", "SCALE", "For scores: 1-5 or percent.")]
Rubric = Annotated[
    Path | None, _option("--rubric", "FILE", "For grade, the grades; for rubric, a fixed rubric. In TOML.")
]
Control = Annotated[str | None, _option("--control", "C", "For rubric: fixed or question-only.")]

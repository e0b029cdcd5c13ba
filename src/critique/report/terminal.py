"""A document for the terminal."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from textwrap import fill

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from critique.analysis.summary import Summary
from critique.report.document import Block, Cell, Document, Notes, Sentence, Table, Title, Tone, Versus
from critique.report.figures import words
from critique.report.fitting import side_by_side, span, widths
from critique.report.sections import summary_document
from critique.report.text import counted, plain, table

_MOST_NOTES = 6
_FILE_WIDTH = 80
_LEAST_TEXT, _MOST_TEXT = 6, 34
"""The room that a column of text can be folded into, and that it can ask for."""
_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "quiet": "dim",
    "good": "green",
    "warning": "yellow",
    "bad": "red",
}


def render_summary(summary: Summary) -> RenderableType:
    return render_terminal(summary_document(summary))


def render_terminal(document: Document) -> RenderableType:
    return Group(*_parts(document))


def terminal_text(document: Document) -> str:
    """For a file: no colour, and the same whatever terminal it was made in."""
    text = io.StringIO()
    Console(file=text, width=_FILE_WIDTH, color_system=None, legacy_windows=False).print(
        render_terminal(document)
    )
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())


def _parts(document: Document) -> Iterator[RenderableType]:
    previous: Block | None = None
    for block in document:
        if previous and not isinstance(previous, Title) and isinstance(block, Table):
            yield Text()
        match block:
            case Title(text, note):
                yield Text.assemble(
                    "\n" if previous else "", plain(text, "bold cyan"), plain(note and f": {note}", "dim")
                )
            case Sentence(text, tone):
                yield plain(text, _STYLES[tone])
            case Notes(lines, noun):
                yield from map(plain, lines[:_MOST_NOTES])
                yield from _rest(len(lines) - _MOST_NOTES, f"other {noun}")
            case Table(rows=rows, most_rows=most):
                yield _Fitted(replace(block, rows=rows[:most]))
                yield from _rest(len(rows[most:]) if most else 0, "more row")
        previous = block


def _rest(number: int, noun: str) -> Iterator[Text]:
    if number > 0:
        yield Text(f"and {counted(number, noun)}; `critique report --format markdown` has them all", "dim")


@dataclass(frozen=True)
class _Fitted:
    """A table that is split once the terminal's width is known, so that no figure is folded."""

    whole: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for n, part in enumerate(side_by_side(self.whole, options.max_width, _width)):
            if n:
                yield Text()
            yield _grid(part, options.max_width)


def _grid(part: Table, room: int) -> RenderableType:
    """Where room is short, headers are folded first, and then text."""
    headers, needs = [column.header for column in part.columns], widths(part, _width)
    if span([max(need, len(header)) for header, need in zip(headers, needs, strict=True)]) > room:
        headers = [fill(header, need or 1) for header, need in zip(headers, needs, strict=True)]
    grid = table(headers, (map(_cell, row) for row in part.rows))
    figures = [n for n in range(len(needs)) if not any(isinstance(row[n], str | Versus) for row in part.rows)]
    if span([need if n in figures else _LEAST_TEXT for n, need in enumerate(needs)]) <= room:
        for n in figures:
            grid.columns[n].no_wrap = True
    return grid


def _width(cell: Cell) -> int:
    return min(_cell(cell).cell_len, _MOST_TEXT)


def _cell(cell: Cell) -> Text:
    # Padding lines the percent signs up.
    return Text(" ").join(
        plain(text.rjust(4) if tone == "strong" else text, _STYLES[tone]) for text, tone in words(cell)
    )

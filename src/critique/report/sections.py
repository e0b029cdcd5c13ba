"""The parts that the terminal report's sections are made of."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from critique.analysis.rates import Rate
from critique.analysis.summary import CriticSummary
from critique.report.figures import rate_cell
from critique.report.text import counted, plain, table

Section = Iterator[RenderableType]

_CRITICS_ACROSS = 2
_MOST_NOTES = 6


def title(text: str, note: str = "") -> Text:
    return Text.assemble("\n", (text, "bold cyan"), (f": {note}" if note else "", "dim"))


def by_critic(
    corner: str, critics: Sequence[CriticSummary], rows: Callable[[CriticSummary], Mapping[str, Rate]]
) -> Section:
    """A column of rates for each critic, in as many tables as it takes to fit a terminal."""
    for start in range(0, len(critics), _CRITICS_ACROSS):
        shown = critics[start : start + _CRITICS_ACROSS]
        columns = [rows(critic) for critic in shown]
        if start:
            yield Text()
        yield table(
            [corner, *(critic.critic for critic in shown)],
            ([label, *(rate_cell(column[label]) for column in columns)] for label in columns[0]),
        )


def labelled(rates: Mapping[str, Rate], labels: Mapping[str, str]) -> dict[str, Rate]:
    return {label: rates[key] for key, label in labels.items() if key in rates}


def notes(lines: list[str], noun: str = "cause") -> Section:
    yield from map(plain, lines[:_MOST_NOTES])
    if len(lines) > _MOST_NOTES:
        yield Text(f"and {counted(len(lines) - _MOST_NOTES, f'other {noun}')}, listed in summary.json", "dim")

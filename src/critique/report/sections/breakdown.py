"""Tables with a column of rates for each critic."""

from collections.abc import Mapping

from critique.analysis.rates import Rate
from critique.report.document import Column, Table


def by_critic(
    name: str, key: Column | str, measure: str, rates: Mapping[str, Mapping[str, Rate]], caption: str = ""
) -> Table:
    """`rates` has, for each critic, a rate for each row."""
    labels = dict.fromkeys(label for column in rates.values() for label in column)
    return Table(
        name,
        [key],
        [Column(critic, measure, (("critic", critic),)) for critic in rates],
        [[label, *(column.get(label) for column in rates.values())] for label in labels],
        caption,
    )


def labelled(rates: Mapping[str, Rate], labels: Mapping[str, str]) -> dict[str, Rate]:
    return {label: rates[key] for key, label in labels.items() if key in rates}

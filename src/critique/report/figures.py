"""How one figure reads in a table's cell."""

from rich.text import Text

from critique.analysis.grades import Grade
from critique.analysis.rates import Rate
from critique.analysis.summary import Similarity

NO_DATA = "-"
_COLOURS = {"GOOD": "green", "CLEAN": "green", "WEAK": "yellow", "NOISY": "red", "POOR": "red"}


def percent(share: float) -> str:
    """Rounded, but never to 0 or 100 from in between.

    >>> percent(0), percent(0.001), percent(0.5), percent(0.999)
    ('0', '<1', '50', '>99')
    """
    whole = f"{share * 100:.0f}"
    return {"0": "<1", "100": ">99"}.get(whole, whole) if 0 < share < 1 else whole


def rate_cell(rate: Rate) -> Text:
    if rate.rate is None or rate.interval is None:
        return Text(NO_DATA, "dim")
    low, high = map(percent, rate.interval)
    count = f" {rate.hits}/{rate.total} "
    return Text.assemble((f"{percent(rate.rate):>3}%", "bold"), count, (f"[{low}-{high}]", "dim"))


def similarity_cell(similarity: Similarity) -> Text:
    if similarity.mean is None or similarity.range is None:
        return Text(NO_DATA, "dim")
    low, high = map(percent, similarity.range)
    return Text.assemble(
        (f"{percent(similarity.mean):>3}%", "bold"), (f" n={similarity.pairs} ({low}-{high})", "dim")
    )


def grade_cell(grade: Grade | None) -> Text:
    if grade is None:
        return Text(NO_DATA, "dim")
    return Text.assemble((grade.name, _COLOURS[grade.name]), " (tentative)" if grade.tentative else "")

"""A judge's figures under the names that its tables give them."""

from critique.analysis.rates import Rate
from critique.calibration.estimates import Estimate
from critique.calibration.results import Correlations, Figures
from critique.report.document import Cell, Number, Unit

UNDEFINED = "undefined"
_CORRELATIONS = ("Pearson", "Spearman", "Kendall")
SLICED = (
    *("agreement", "kappa", "bad answers failed", "net leniency", "people's pass rate", "judge's pass rate"),
    *_CORRELATIONS,
    *(f"{name} within" for name in _CORRELATIONS),
    *("people's mean", "judge's mean"),
)
"""Those that are shown for each slice."""


def cell(figure: Estimate | Rate, unit: Unit = "coefficient") -> Cell:
    if isinstance(figure, Rate):
        return figure if figure.total else UNDEFINED
    return UNDEFINED if figure.value is None else Number(figure.value, unit, figure.interval)


def figure_cells(figures: Figures) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    if grading := figures.grading:
        cells |= {"agreement": cell(grading.agreement), "kappa": cell(grading.kappa)}
        weighted = {"linear": grading.linear_kappa, "quadratic": grading.quadratic_kappa}
        cells |= {f"kappa, {kind} weights": cell(kappa) for kind, kappa in weighted.items() if kappa}
        if lean := grading.lean:
            cells |= {"upgraded": cell(lean.higher), "downgraded": cell(lean.lower)}
            cells["net leniency"] = cell(lean.net, "points")
    if passing := figures.passing:
        cells |= {"bad answers failed": cell(passing.caught), "good answers passed": cell(passing.cleared)}
        cells |= {"people's pass rate": cell(passing.human), "judge's pass rate": cell(passing.judge)}
    if scoring := figures.scoring:
        cells |= _correlations(scoring.overall, "")
        cells |= _correlations(scoring.within.means, " within") if scoring.within else {}
        if means := scoring.means:
            cells |= {
                "people's mean": cell(means.human, "decimal"),
                "judge's mean": cell(means.judge, "decimal"),
            }
    return cells


def _correlations(found: Correlations, suffix: str) -> dict[str, Cell]:
    return {name + suffix: cell(each) for name, each in zip(_CORRELATIONS, found, strict=True)}

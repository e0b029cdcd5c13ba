"""The rows on which a judge is furthest from people."""

import numpy as np

from critique.calibration.estimates import Floats
from critique.calibration.figures import Rows
from critique.calibration.results import Dispute
from critique.calibration.scale import Marks, Scale
from critique.calibration.study import Study


def disputes(found: Study, rows: Rows, scale: Scale, most: int) -> list[Dispute]:
    """The widest first, and of those the ones that the judge put too high."""
    kept = np.flatnonzero(rows.graded)
    human, judge = rows.human.only(kept), rows.judge.only(kept)
    gaps = judge.values - human.values
    if not scale.is_shared and len(kept):
        gaps = (_standard(judge.values) - _standard(human.values)).round(9)
    differs = human.codes != judge.codes if scale.grades else gaps != 0
    order = np.lexsort((gaps < 0, -np.abs(gaps)))
    table = next(iter(found.human.values())).table

    def shown(marks: Marks, n: int) -> str | float:
        return scale.grades[marks.codes[n]] if scale.grades else float(marks.values[n])

    return [
        Dispute(
            table.place(table.rows[kept[n]]),
            found.ids[kept[n]] if found.ids else None,
            shown(human, n),
            shown(judge, n),
        )
        for n in order[differs[order]][:most]
    ]


def _standard(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1)

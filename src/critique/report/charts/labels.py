"""Label points so that no label covers a point or another label."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from critique.report.charts.canvas import INK, LINE, PAPER, QUIET, Box, Canvas
from critique.report.charts.lettering import width_of

_TOUCHING = 4.0
"""Points that are closer than this share a label."""
_WIDEST = 80.0
_DISTANCES = (4, 10, 18, 28, 40, 55)
_DIRECTIONS = ((1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1))


class Place(NamedTuple):
    x: float
    y: float


def place_labels(canvas: Canvas, labels: Sequence[tuple[Place, str]], within: Box) -> None:
    groups: dict[Place, list[str]] = {}
    for place, text in labels:
        shared = next((other for other in groups if math.dist(place, other) < _TOUCHING), place)
        groups.setdefault(shared, []).append(text)
    taken = [Box(x - 3.5, y - 3.5, 7, 7) for (x, y), _ in labels]
    for place, texts in groups.items():
        lines = canvas.lines(", ".join(texts), _WIDEST)
        options = _around(place, max(map(width_of, lines)) + 2, len(lines) * LINE)
        others = [other for other in groups if other != place]
        box = min(options, key=lambda box: (_covered(box, taken, within), _is_near(box, others)))
        taken.append(box)
        canvas.rectangle(box, facecolor=PAPER, alpha=0.7, linewidth=0, zorder=1)
        canvas.paragraph(box.left + box.width / 2, box.top, lines, ha="center")
        if math.dist(place, end := _nearest(box, place)) > _DISTANCES[0] * 1.5 or _is_near(box, others):
            canvas.line([place.x, end.x], [place.y, end.y], color=INK, alpha=QUIET, linewidth=0.4)


def _around(place: Place, width: float, height: float) -> Iterator[Box]:
    """The nearest first."""
    for distance in _DISTANCES:
        for across, down in _DIRECTIONS:
            x, y = place.x + across * (distance + width / 2), place.y + down * (distance / 2 + height / 2)
            yield Box(x - width / 2, y - height / 2, width, height)


def _covered(box: Box, taken: Sequence[Box], within: Box) -> int:
    """The area that is outside the plot, or over something else."""
    outside = box.width * box.height - _overlap(box, within)
    return round(outside + sum(_overlap(box, other) for other in taken))


def _is_near(box: Box, places: Sequence[Place]) -> bool:
    """So near to one that it could be taken for that one's label."""
    return any(math.dist(place, _nearest(box, place)) < 2 * _DISTANCES[0] for place in places)


def _nearest(box: Box, place: Place) -> Place:
    x = min(max(place.x, box.left), box.left + box.width)
    return Place(x, min(max(place.y, box.top), box.top + box.height))


def _overlap(a: Box, b: Box) -> float:
    width = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
    height = min(a.top + a.height, b.top + b.height) - max(a.top, b.top)
    return max(width, 0) * max(height, 0)

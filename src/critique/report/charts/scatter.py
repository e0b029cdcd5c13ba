"""Two rates against each other, with their intervals, and under them a key that has every figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from critique.analysis.rates import Rate
from critique.report.charts.canvas import ACCENT, INK, LEFT, LINE, QUIET, RIGHT, Box, Canvas, marker
from critique.report.charts.intervals import share_axis
from critique.report.charts.labels import Place, place_labels
from critique.report.charts.lettering import width_of
from critique.report.figures import reading

_PLOT_LEFT, _PLOT_HEIGHT = 37.0, 170.0
_BEYOND = 0.04
"""The axes pass 0 and 100%, where points often are."""
_MOST_NAMED, _WIDEST_NAME = 6, 62.0
"""Past these, points are labelled with their numbers in the key."""
_NAMES = LEFT + 20


@dataclass(frozen=True)
class Point:
    name: str
    x: Rate
    y: Rate
    baseline: bool


def draw_scatter(canvas: Canvas, points: Sequence[Point], x_title: str, y_title: str) -> None:
    """A point that lacks one of its rates is only in the key."""
    box = Box(_PLOT_LEFT, canvas.bottom, RIGHT - 4 - _PLOT_LEFT, _PLOT_HEIGHT)
    axes, ticks, ends = canvas.axes(box), share_axis("").ticks, (-_BEYOND, 1 + _BEYOND)
    axes.set(xlim=ends, ylim=ends, xlabel=x_title, ylabel=y_title, axisbelow=True)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.grid()
    axes.plot([0, 1], [0, 1], color=INK, alpha=0.4, linewidth=0.6, linestyle=(0, (4, 3)))

    names = [canvas.lines(point.name, math.inf)[0] for point in points]
    named = len(points) <= _MOST_NAMED and max(map(width_of, names)) <= _WIDEST_NAME
    labels: list[tuple[Place, str]] = []
    for number, (point, name) in enumerate(zip(points, names, strict=True), 1):
        x, y = point.x.rate, point.y.rate
        if x is None or y is None or not (point.x.interval and point.y.interval):
            continue
        bar = {"color": INK if point.baseline else ACCENT, "alpha": 0.3 if point.baseline else 0.5}
        axes.plot(point.x.interval, [y, y], [x, x], point.y.interval, linewidth=0.9, scalex=False, **bar)
        # A square is the larger and lies below, so that a circle in the same place leaves it in sight.
        layer = {"markersize": 6, "zorder": 3} if point.baseline else {"markersize": 4, "zorder": 4}
        axes.plot(x, y, **marker(point.baseline), **layer)
        across, up = ((share + _BEYOND) / (1 + 2 * _BEYOND) for share in (x, y))
        place = Place(box.left + across * box.width, box.top + (1 - up) * box.height)
        labels.append((place, name if named else str(number)))
    place_labels(canvas, labels, box)
    canvas.bottom += box.height + 28
    _key(canvas, points, x_title, y_title, numbered=not named)


def _key(canvas: Canvas, points: Sequence[Point], x_title: str, y_title: str, numbered: bool) -> None:
    """A row is on one line if every row can be. Otherwise each has its figures under its name."""
    figures = [(y_title, x_title), *((reading(point.y), reading(point.x)) for point in points)]
    first, second = (max(map(width_of, column)) + 6 for column in zip(*figures, strict=True))
    left = _NAMES if numbered else LEFT + 10
    names = [canvas.lines(point.name, RIGHT - left) for point in points]
    fits = all(width_of("".join(lines)) <= RIGHT - left - first - second for lines in names)

    def write(pair: tuple[str, str], alpha: float) -> None:
        for x, text in zip((RIGHT - second, RIGHT), pair, strict=True):
            canvas.text(x, canvas.bottom + LINE / 2, text, ha="right", alpha=alpha)
        canvas.bottom += LINE + 1.5

    write(figures[0], QUIET)
    for number, (point, lines, pair) in enumerate(zip(points, names, figures[1:], strict=True), 1):
        middle = canvas.bottom + LINE / 2
        canvas.line([LEFT + 3], [middle], **marker(point.baseline))
        if numbered:
            canvas.text(left - 3, middle, str(number), ha="right", weight="bold")
        canvas.paragraph(left, canvas.bottom, lines)
        canvas.bottom += 0 if fits else len(lines) * LINE
        write(pair, 1)

"""A chart, and the forms that it takes. Matplotlib is loaded when the first one is drawn."""

import io
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from critique.report.charts.canvas import STYLE, Canvas
from critique.report.charts.inline import for_a_page

BARS = "Bars are 95% intervals."


@dataclass(frozen=True)
class Chart:
    name: str
    """Unique among a result's charts: the file's stem, and the start of each id in a page."""
    title: str
    description: str
    """How to read it: a caption, and what a screen reader says."""
    draw: Callable[[Canvas], None] = field(repr=False, compare=False)
    notes: Sequence[str] = ()
    """Printed in the chart itself, so that they stay with it in a paper."""

    def inline_svg(self) -> str:
        """Markup that is safe to put in a page as it is."""
        return for_a_page(self.file("svg"), f"chart-{self.name}", self.title, self.description)

    def file(self, format_name: str) -> bytes:
        """In `svg` or `pdf`, and the same bytes every time."""
        undated = {"Date" if format_name == "svg" else "CreationDate": None}
        out = io.BytesIO()
        with styled_matplotlib():
            canvas = Canvas(embeds_font=format_name == "pdf")
            self.draw(canvas)
            for note in self.notes:
                canvas.note(note)
            metadata = {"Creator": None, **undated}
            canvas.finished().savefig(out, format=format_name, metadata=metadata)
        return out.getvalue()


@contextmanager
def styled_matplotlib() -> Iterator[None]:
    """With our style in place of the user's own settings, which are then put back.

    It is kept quiet. It would report a home that it cannot keep its font list in, and characters that its
    font lacks, which in an SVG the viewer's fonts supply.
    """
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("matplotlib", "fontTools"))}
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with _without_backend():
            import matplotlib.style

        styles: list[Any] = ["default", STYLE]
        with matplotlib.style.context(styles), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


@contextmanager
def _without_backend() -> Iterator[None]:
    """A notebook passes its backend on to its commands, and the import fails where that is not installed."""
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        yield
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend

"""Fit any text into a chart. The font comes with Matplotlib, so a layout is the same on every machine."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import combining

from critique.report.text import one_line

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

FONT = "DejaVu Sans"
"""It is wide, so what fits in it fits in the font that a browser puts in its place."""
SIZE = 7.0
_LONGEST = 160
_PIECES = re.compile(r"[^ :/_+-]*[ :/_+-]|[^ :/_+-]+")


def writable(text: str) -> str:
    """On one line, and without the characters that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", one_line(text))


def spelt_out(text: str, bold: bool) -> str:
    """With the code point for each character that the font lacks, as in a LaTeX report."""
    return "".join(c if _font(bold).get_char_index(ord(c)) else f"<U+{ord(c):04X}>" for c in writable(text))


def width_of(text: str, bold: bool = False) -> float:
    return SIZE * sum(_advance(character, bold) for character in text)


def widest_word(text: str) -> float:
    return max((width_of(piece.rstrip()) for piece in _PIECES.findall(text)), default=0)


def wrapped(text: str, width: float, bold: bool = False) -> list[str]:
    """Broken after a space or a name's punctuation if it can be. A text of absurd length loses its middle."""
    text = writable(text)
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
    lines = [""]
    for piece in _PIECES.findall(text):
        for part in [piece] if width_of(piece.rstrip(), bold) <= width else piece:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), bold) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]


@cache
def _advance(character: str, bold: bool) -> float:
    """In ems. A character that the font lacks is most likely Chinese, Japanese or Korean, and square."""
    from matplotlib.ft2font import LoadFlags

    font = _font(bold)
    if not font.get_char_index(ord(character)):
        return 0 if combining(character) else 1.1
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


@cache
def _font(bold: bool) -> "FT2Font":
    from matplotlib import get_data_path
    from matplotlib.ft2font import FT2Font

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return FT2Font(str(Path(get_data_path(), "fonts", "ttf", name)))

"""A document as LaTeX tables for a paper. What is said about a table is printed under it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from critique.report.document import Cell, Document, Notes, Sentence, Table, Title, Versus
from critique.report.figures import reading, words
from critique.report.fitting import side_by_side
from critique.report.tex import escape, printable

# In characters and lines of footnote size. A table that is still too wide is scaled down.
_PAGE_WIDTH, _COLUMN_WIDTH, _NAME_WIDTH, _PAGE_LENGTH = 100, 60, 32, 36
_LONGEST_WORD = 20
_MOST_FLOATS = 30
"""LaTeX gives up when some 50 are waiting for a page."""
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_PREAMBLE = r"% Needs \usepackage{booktabs,graphicx}."


@dataclass
class _Float:
    table: Table
    notes: list[str] = field(default_factory=list)


def render_latex(document: Document) -> str:
    floats, comments = _floats(document)
    parts = [text for each in floats for text in _environments(each)]
    for n in range(_MOST_FLOATS, len(parts), _MOST_FLOATS):
        parts[n] = f"\\clearpage\n{parts[n]}"
    return "\n\n".join(["\n".join([_PREAMBLE, *(f"% {escape(c)}" for c in comments)]), *parts]) + "\n"


def _floats(document: Document) -> tuple[list[_Float], list[str]]:
    """The tables, and the text that belongs to none. A warning about the whole report goes under them all."""
    floats: list[_Float] = []
    loose: list[str] = []
    warnings: list[str] = []
    title, last = None, None
    for block in document:
        if isinstance(block, Notes) and block.lines and title:
            block = Table(f"{title.text} notes", [], [block.noun], [[line] for line in block.lines])
        match block:
            case Title():
                title, last = block, None
            case Table(caption=caption):
                about = ": ".join(filter(None, (title.text, title.note))) if title else block.name
                floats.append(last := _Float(replace(block, caption=caption or about), [*warnings]))
            case Sentence(text) if last:
                last.notes.append(text)
            case Sentence(text, tone):
                loose.append(f"{title.text}: {text}" if title else text)
                warnings += [text] * (not title and tone in ("warning", "bad"))
    return floats, loose


def _environments(each: _Float) -> Iterator[str]:
    table = each.table
    label = "-".join(re.findall("[a-z0-9]+", table.name.lower()))
    room = _NAME_WIDTH if len(table.columns) > 2 else _PAGE_WIDTH - _NAME_WIDTH
    notes = [line for note in each.notes for line in textwrap.wrap(printable(note), _COLUMN_WIDTH)]
    length = max(_PAGE_LENGTH - len(notes), _PAGE_LENGTH // 3)
    strips = side_by_side(table, _PAGE_WIDTH, lambda cell: _width(cell, room))
    for n, part in enumerate((page for strip in strips for page in _pages(strip, room, length)), 1):
        widths = [
            max(_width(cell, room) for cell in ("", *column.header.split(), *(row[k] for row in part.rows)))
            for k, column in enumerate(part.columns)
        ]
        kind = "table*" if sum(widths) + 2 * len(widths) > _COLUMN_WIDTH else "table"
        headers = (
            _stack(_lines(c.header, width), "b") for c, width in zip(part.columns, widths, strict=True)
        )
        yield "\n".join(
            [
                f"\\begin{{{kind}}}[tp]",
                r"\centering",
                f"\\caption{{{_prose(table.caption)}{' (continued)' * (n > 1)}.}}",
                f"\\label{{tab:{label}{f'-{n}' * (n > 1)}}}",
                r"\footnotesize",
                _FIT,
                f"\\begin{{tabular}}{{{'l' * len(widths)}}}",
                r"\toprule",
                " & ".join(headers) + r" \\",
                r"\midrule",
                *(" & ".join(_cell(cell, room) for cell in row) + r" \\" for row in part.rows),
                r"\bottomrule",
                r"\end{tabular}}",
                *(f"\\par\\smallskip {_prose(note)}" for note in each.notes),
                f"\\end{{{kind}}}",
            ]
        )


def _pages(table: Table, room: int, length: int) -> Iterator[Table]:
    rows: list[Sequence[Cell]] = []
    used = head = max(len(_lines(column.header, room)) for column in table.columns)
    for row in table.rows:
        height = max(len(_lines(cell, room)) for cell in row)
        if rows and used + height > length:
            yield replace(table, rows=rows)
            rows, used = [], head
        rows.append(row)
        used += height
    yield replace(table, rows=rows)


def _lines(cell: Cell, room: int) -> list[str]:
    """Text is folded, and a figure never is."""
    text = printable(reading(cell))
    return textwrap.wrap(text, room) if isinstance(cell, str | Versus) and len(text) > room else [text]


def _width(cell: Cell, room: int) -> int:
    return max(map(len, _lines(cell, room)))


def _cell(cell: Cell, room: int) -> str:
    if isinstance(cell, str | Versus):
        return _stack(_lines(cell, room), "t")
    parts = []
    for text, tone in words(cell):
        # A dash between numbers is a range, and one before a number is a minus.
        figure = re.sub(r"(?<![\w-])-(?=\d)", "$-$", re.sub(r"(?<=\d)-", "--", escape(text)))
        padding = r"\phantom{" + "0" * (4 - len(text)) + "}" if text.endswith("%") and len(text) < 4 else ""
        parts.append(f"\\textbf{{{padding}{figure}}}" if tone == "strong" else figure)
    return " ".join(parts).replace(" {}[", " [")


def _stack(lines: list[str], align: str) -> str:
    text = r" \\ ".join(map(escape, lines))
    return text if len(lines) == 1 else f"\\begin{{tabular}}[{align}]{{@{{}}l@{{}}}}{text}\\end{{tabular}}"


def _prose(text: str) -> str:
    """A name too long for a line may break."""
    pieces = (textwrap.wrap(word, _LONGEST_WORD, break_on_hyphens=False) for word in printable(text).split())
    return " ".join(r"\allowbreak{}".join(map(escape, word)) for word in pieces)

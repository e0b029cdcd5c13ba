"""A query beside its original, line by line, with the edited text marked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from critique.analysis.location import mutant_spans
from critique.records import Edit

Sign = Literal[" ", "-", "+"]
Piece = tuple[str, bool]
"""Some text, and whether it is part of an edit."""


@dataclass(frozen=True)
class Line:
    sign: Sign
    """`-` is only in the original, and `+` only in the mutant."""
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def diff(original: str, mutant: str, edits: Sequence[Edit] = ()) -> list[Line]:
    r"""Every line of both. Without edits, the lines that differ are found but nothing in them is marked.

    >>> for line in diff("SELECT a\nWHERE a >= 7", "SELECT a\nWHERE a > 7", [
    ...     Edit(start=17, end=19, before=">=", after=">")
    ... ]):
    ...     print(repr(line.sign), line.pieces)
    ' ' (('SELECT a', False),)
    '-' (('WHERE a ', False), ('>=', True), (' 7', False))
    '+' (('WHERE a ', False), ('>', True), (' 7', False))
    """
    before = list(_lines(original, sorted((edit.start, edit.end) for edit in edits)))
    after = list(_lines(mutant, list(mutant_spans(edits))))
    old, new = (["".join(text for text, _ in line) for line in side] for side in (before, after))
    lines: list[Line] = []
    for change, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change == "equal":
            lines += _signed(" ", after[b:b_end])
        else:
            lines += [*_signed("-", before[a:a_end]), *_signed("+", after[b:b_end])]
    return lines


def _signed(sign: Sign, lines: Iterable[tuple[Piece, ...]]) -> list[Line]:
    return [Line(sign, pieces) for pieces in lines]


def _lines(sql: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[Piece, ...]]:
    offset = 0
    for line in sql.splitlines(keepends=True):
        end = offset + len(line.splitlines()[0])
        inside = [min(max(cut, offset), end) for span in spans for cut in span]
        cuts = [offset, *inside, end]
        yield tuple((sql[a:b], bool(n % 2)) for n, (a, b) in enumerate(pairwise(cuts)) if a < b)
        offset += len(line)

"""An explorer's items as JSON of bounded size, whose text can still be searched in the file.

`pool` holds each distinct text, list and view once, and they refer to one another by their place in it.
Each of `items` is the numbers of a row, a detail and, for a mutant, a proof. What was cut is null.
"""

import json
import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from critique.phrases import counted
from critique.report.html import views
from critique.report.html.explorers import Explorer, Listing
from critique.report.visible import visible

MOST_ITEMS = 20_000
LONGEST_TEXT = 20_000
_ITEM_BYTES = len("[1000000,1000000,1000000],\n")
_MARKUP = re.compile(r"<(?=[A-Za-z/!?])")
"""What could end the script element, or pass for a tag. `a < b` stays as it is."""


class Packed(NamedTuple):
    json: str
    """Safe in a script element."""
    cuts: list[str]
    """A sentence for each sort of thing that is left out."""


class _Pool:
    def __init__(self, room: int) -> None:
        self.values: list[str] = []
        self._numbers: dict[Hashable, int] = {}
        self._room = room

    def add(self, view: Callable[[Listing], Hashable], listing: Listing) -> int | None:
        """None if it does not fit, and from then on, so that nothing takes the place of what came first."""
        if self._room < 0:
            return None
        before = len(self.values)
        number = self._number(view(listing))
        if self._room >= 0:
            return number
        del self.values[before:]
        return None

    def _number(self, value: Hashable) -> int:
        if (number := self._numbers.get(value)) is None:
            text = self._json(value)
            number = self._numbers[value] = len(self.values)
            self.values.append(text)
            self._room -= len(text.encode()) + len(",\n")
        return number

    def _json(self, value: Hashable) -> str:
        if not isinstance(value, tuple):
            return _MARKUP.sub(r"\\u003c", json.dumps(_clipped(str(value)), ensure_ascii=False))
        if names := getattr(value, "_fields", None):
            fields = (f'"{name}":{self._number(v)}' for name, v in zip(names, value, strict=True) if v)
            return f"{{{','.join(fields)}}}"
        return f"[{','.join([str(self._number(each)) for each in value])}]"


def pack(explorer: Explorer, room: int) -> Packed:
    """In `room` bytes. Rows come first; then details and proofs, urgent items' before the others'."""
    listings = explorer.listings[:MOST_ITEMS]
    pool = _Pool(room - _ITEM_BYTES * len(listings))
    rows = ((listing, pool.add(_row, listing)) for listing in listings)
    items: list[tuple[Listing, list[int | None]]] = [(each, [row]) for each, row in rows if row is not None]
    for urgent in (True, False):
        group = [(listing, numbers) for listing, numbers in items if listing.urgent == urgent]
        for listing, numbers in group:
            numbers.append(pool.add(_detail, listing))
        for listing, numbers in group:
            if listing.story.item.corruption:
                numbers.append(pool.add(_proof, listing))
    fields = {
        "outcomes": json.dumps(explorer.outcomes),
        "opening": json.dumps(explorer.opening),
        "items": _array([json.dumps(numbers, separators=(",", ":")) for _, numbers in items]),
        "pool": _array(pool.values),
    }
    cut = {
        "the query, the reviews and any witness of {}": [each for each, n in items if n[1] is None],
        "the witness of {}": [each for each, n in items if n[1] is not None and n[-1] is None],
        "{} altogether": explorer.listings[len(items) :],
    }
    cuts = [_notice(what, lost, explorer.urgent) for what, lost in cut.items() if lost]
    return Packed("{" + ",\n".join(f'"{name}":{text}' for name, text in fields.items()) + "}", cuts)


def _row(listing: Listing) -> views.Row:
    return views.row(listing.story, listing.marks)


def _detail(listing: Listing) -> views.Detail:
    return views.detail(listing.story, listing.voices)


def _proof(listing: Listing) -> views.Proof:
    assert listing.story.item.corruption
    return views.proof(listing.story.item.corruption.witness)


def _array(values: Sequence[str]) -> str:
    """One on each line, for grep."""
    return "[\n" + ",\n".join(values) + "\n]"


def _clipped(text: str) -> str:
    rest = len(text) - LONGEST_TEXT
    return visible(text[:LONGEST_TEXT]) + (f" [and {counted(rest, 'more character')}]" if rest > 0 else "")


def _notice(what: str, lost: Sequence[Listing], urgent: str) -> str:
    count = sum(listing.urgent for listing in lost)
    which = f"{count:,} of them with {urgent}" if count else f"none with {urgent}"
    return f"To stay small, this file leaves out {what.format(counted(len(lost), 'item'))}: {which}."

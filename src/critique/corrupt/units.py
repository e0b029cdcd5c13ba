"""Change the unit of a date function, spelt the way the coder spelt it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from critique.records import Edit
from critique.sql.source import Source
from critique.sql.spans import Span, token_span

_MISTAKEN_FOR = {
    "second": ("minute",),
    "minute": ("second", "hour"),
    "hour": ("minute", "day"),
    "day": ("hour", "week"),
    "week": ("day", "month"),
    "month": ("week", "quarter"),
    "quarter": ("month", "year"),
    "year": ("month", "quarter"),
}
_WORD = re.compile(r"[A-Za-z]+")


def other_units(source: Source, call: exp.Expr) -> Iterator[tuple[str, str, Edit]]:
    """The unit of the call or interval, a neighbouring unit, and the edit from one to the other."""
    unit = call.text("unit").lower().removesuffix("s")
    if unit in _MISTAKEN_FOR and (span := _unit_span(source, call)):
        written = source.written(span)
        for other in _MISTAKEN_FOR[unit]:
            spelt = other + "s" * (written.lower() == f"{unit}s")
            yield unit, other, source.replace(span, spelt.upper() if written.isupper() else spelt)


def _unit_span(source: Source, call: exp.Expr) -> Span | None:
    if isinstance(call, exp.Interval):
        return _last_word(source, source.span(call))
    # The unit comes first in DATEADD('day', ...) and last in TRUNC(..., 'day').
    tokens = source.tokens(call)
    operands = [call.args[name] for name in ("this", "expression") if call.args.get(name)]
    positions = [
        node.meta["start"] for operand in operands for node in operand.walk() if "start" in node.meta
    ]
    for token, separator in ((tokens[2], tokens[3]), (tokens[-2], tokens[-3])):
        if separator.text == "," and token.start not in positions and token.text.isalpha():
            return _last_word(source, token_span(token))
    return None


def _last_word(source: Source, span: Span) -> Span | None:
    words = list(_WORD.finditer(source.text, *span))
    return Span(*words[-1].span()) if words else None

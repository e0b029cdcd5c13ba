"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

_SPELLINGS = {
    ".": re.compile(r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}([, '\u2019]\d{3})+)(\.\d*)?([eE][-+]?\d+)?", re.ASCII),
    ",": re.compile(r"[-+]?(?=,?\d)(\d*|[1-9]\d{0,2}([. '\u2019]\d{3})+)(,\d+)?([eE][-+]?\d+)?", re.ASCII),
}
_PLAIN = re.compile(r"-?(\d+|0\.\d+|\d+\.(\d\d?|\d{4,}))", re.ASCII)
_BLANKS = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "\u2013", "\u2014"))


def readings(text: str) -> dict[str, str]:
    """The number in plain digits, for each decimal mark with which the text is one.

    >>> readings("1.234,5"), readings("1,234"), readings("many")
    ({',': '1234.5'}, {'.': '1234', ',': '1.234'}, {})
    """
    if _PLAIN.fullmatch(text):  # nearly always, and many times quicker
        return {".": text} if "." in text else {".": text, ",": text}
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip()
    return {
        mark: re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that these numbers prove to be in use."""
    return {mark for text in texts if len(found := readings(text.removesuffix("%"))) == 1 for mark in found}


def number(text: str, marks: Collection[str]) -> float | None:
    """None for a blank. Raises ValueError unless the marks that may be in use make one number of it."""
    if text.lower() in _BLANKS:
        return None
    found = readings(text.removesuffix("%"))
    values = set(found.values())
    if len(values) > 1:
        values = {found[mark] for mark in marks}
    if len(values) > 1:
        raise ValueError(f"could be {' or '.join(found.values())}; write it with no thousands separator")
    if not values or not math.isfinite(value := float(values.pop())):
        hint = "; open the file in a spreadsheet and save it, to calculate it" if text[0] == "=" else ""
        raise ValueError(f"is not a number{hint}")
    return value / 100 if text.endswith("%") else value

"""A cell as text, as a name or as an id; and text that no spreadsheet will take for anything else."""

import json
import re
import unicodedata

from pydantic import JsonValue

_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_GAPS = re.compile(rf"[\s_{_INVISIBLE}]+")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")

# What starts a formula, in ASCII and at full width. Where the separator is `;`, a spreadsheet misses a
# CSV's quotes, and starts a cell at each `;` and each line.
_FORMULA = re.compile(r"""(^|[;\n\r])(?=[ \t"']*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_DEFUSED = re.compile(r"""(^|[;\n\r])'(?=[ \t"']*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_GUARDS = re.compile(r"(^|[;\n\r])['\s]+")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CONVERTED = re.compile(
    rf"(?!(0|[1-9]\d{{0,10}})$)"
    rf"([\d.,:/%$€£() -]+(e[-+]?\d+|[ap]m)?|true|false|\d*[ -]?{_MONTH}[\d, -]*)",
    re.I,
)


def as_text(cell: JsonValue) -> str:
    """
    >>> [as_text(cell) for cell in (" a ", None, 7.0, 0.5, True, ["é"])]
    ['a', '', '7', '0.5', 'true', '["é"]']
    """
    if isinstance(cell, str):
        return cell.strip() if cell.isascii() else cell.strip().strip(_INVISIBLE).strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if cell is None or cell != cell:  # None or NaN
        return ""
    return str(cell) if type(cell) in (int, float) else json.dumps(cell, ensure_ascii=False)


def fold(name: str) -> str:
    """What the spellings of a header or a grade have in common.

    >>> fold(" Partly  Correct.") == fold("partly_correct")
    True
    """
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", name)).strip().removesuffix(".").casefold()


def as_id(cell: JsonValue) -> str:
    """The same for an id before and after its trip through a spreadsheet.

    >>> [as_id(cell) for cell in (7, 7.0, "7.0", " 7 ", "'007", "'=a")]
    ['7', '7', '7', '7', '007', '=a']
    """
    if (text := as_text(cell)).isalnum() and text.isascii():
        return text
    text = unicodedata.normalize("NFC", _GUARDS.sub(r"\1", text))
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def defused(text: str) -> str:
    """With an apostrophe wherever a spreadsheet that opens a CSV file could see a formula begin."""
    return _FORMULA.sub(r"\1'", text)


def restored(text: str) -> str:
    """A trimmed cell as it was before it was defused."""
    return _DEFUSED.sub(r"\1", text).lstrip() if "'" in text else text


def pinned(identifier: str) -> str:
    """With an apostrophe if a spreadsheet would make another number of it, or a date.

    >>> print(*map(pinned, ["7", "q7", "007", "12e345", "3-4", "MAR1"]))
    7 q7 '007 '12e345 '3-4 'MAR1
    """
    safe = defused(identifier)
    return f"'{safe}" if safe == identifier and _CONVERTED.fullmatch(safe) else safe

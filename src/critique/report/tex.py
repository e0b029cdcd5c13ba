"""Any text as ASCII that every TeX engine and font encoding prints as it stands."""

import re
import unicodedata
from functools import lru_cache

from critique.report.text import one_line

_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_SYMBOLS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": "{}`{}",
    "\u00d7": r"$\times$",
    "\u2013": r"\textendash{}",
    "\u2014": r"\textemdash{}",
    "\u2018": "{}`{}",
    "\u2019": r"\textquoteright{}",
    "\u201c": r"\textquotedblleft{}",
    "\u201d": r"\textquotedblright{}",
    "\u2026": r"\dots{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip("ßøØæÆłŁ", ("ss", "o", "O", "ae", "AE", "l", "L"), strict=True)
    },
    **{special: f"\\{special}" for special in "&%$#_{}"},
}
# The middle of a ligature, and before a `[` or `*` that the last command would take for its own.
_JOINS = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)|^(?=[\[*])")


@lru_cache(maxsize=4096)
def printable(text: str) -> str:
    """One line, with its code point in place of each character that the standard fonts lack.

    >>> printable("café 中")
    'café <U+4E2D>'
    """
    line = unicodedata.normalize("NFC", one_line(text))
    return "".join(letter if _spelling(letter) else f"<U+{ord(letter):04X}>" for letter in line)


@lru_cache(maxsize=4096)
def escape(text: str) -> str:
    r"""
    >>> print(escape(r"[a_b] --\input{é}"))
    {}[a\_b] -{}-\textbackslash{}input\{\'{e}\}
    """
    return "{}".join("".join(map(_spelling, piece)) for piece in _JOINS.split(printable(text)))


def _spelling(letter: str) -> str:
    if letter in _SYMBOLS or letter.isascii():
        return _SYMBOLS.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return ""

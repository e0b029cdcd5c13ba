"""What a critic may mean by a quote. White space and case make no difference to one."""

import re
import unicodedata

_ELLIPSIS = re.compile(r"\.{3,}|\u2026")
_WRAPPED = re.compile(r"```(?:sql\b)?(.*)```|([`\"'])(.*)\2|\u201c(.*)\u201d", re.DOTALL | re.IGNORECASE)
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


def readings(quote: str) -> tuple[list[str], ...]:
    """As it was written; failing that, without the marks around it; failing that, part by part."""
    wrapped = _WRAPPED.fullmatch(quote.strip())
    bare = (wrapped[1] or wrapped[3] or wrapped[4] or "") if wrapped else quote
    return [quote], [bare], _ELLIPSIS.split(bare)


def is_quoted(quote: str, text: str) -> bool:
    """Whether all of the quote is in the text. Only an empty text has nothing to quote.

    >>> [is_quoted(quote, "It rained all day.") for quote in ("`it ... DAY`", "it ... night", "")]
    [True, False, False]
    """
    whole = _squeezed(text)
    parts = ([*filter(None, map(_squeezed, reading))] for reading in readings(quote))
    return any(all(part in whole for part in found) if found else not whole for found in parts)


def _squeezed(text: str) -> str:
    """Models straighten quotation marks and dashes as they copy, and compose accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_AS_TYPED)
    return "".join(text.casefold().split())

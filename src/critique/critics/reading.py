"""Read the verdict that a reply states.

A verdict is a statement, not a keyword: the word has to stand at the head of a line, follow a label, or
complete "the query is". When statements disagree there is no verdict, because a guess would enter a rate.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from critique.providers.reasoning import without_reasoning
from critique.records import Verdict

_WORD = r"(?P<negated>not\s+|non-?)?(?P<un>un-?)?satisfactory\b"
# What may follow a verdict, so that "satisfactory results need ..." is not one.
_STOP = r"(?=\s*(?:$|[^\w\s?-]|-\s|(?:reason|because|since|as)\b)|(?-i:(?<=ORY)\s+[A-Z]))"
_LINE_START = r"^[\W\d_]*"
_LABEL = (
    r"(?P<label>(?:(?:my|the|final|overall|revised|corrected)\s+)*"
    r"(?:verdict|answer|assessment|result|rating|conclusion|decision|evaluation|review|status|correction"
    r"|first line|line 1))\s*(?:is\b:?|[:=\u2013\u2014-])\s*[^\w\s]*\s*"
)
_SUBJECT = r"(?:(?:the|this)\s+(?:(?:provided|given|above|submitted|sql)\s+)*(?:query|sql)|this|it)"
_CLAUSE_START = rf"(?:{_LINE_START}|[.!:]\s+|\b(?:overall|therefore|actually|so|yes|no),?\s+)"
_STATEMENTS = tuple(
    re.compile(lead + _WORD + _STOP, re.IGNORECASE)
    for lead in (_LINE_START, _CLAUSE_START + _LABEL, rf"{_CLAUSE_START}{_SUBJECT}\s+is\s+")
)

_BOTH_OFFERED = re.compile(r"satisfactory\W*(?:or|and|vs|[/|,])\W*(?:un|not\s+)?satisfactory", re.IGNORECASE)
_DENIED = re.compile(r"\s*[:=-]\s*(?:no|false|n/a)\s*(?:$|[^\w\s])", re.IGNORECASE)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|actually|on (?:second|closer|reflection)|my mistake|re-?(?:check|evaluat|consider)|revising)"
    rf"|\b(?:so|therefore|hence|thus)\W+(?={_WORD})",
    re.IGNORECASE,
)
_SHOUTED = re.compile(r"\b(?P<negated>(?i:not)\s+)?(?P<un>UN)?SATISFACTORY\b")
_TAG = re.compile(r"</?\w+>")
_DECORATION = re.compile(r"[*`\"“”\[\]]|(?<!\w)['_]+|['_]+(?!\w)")
_CODE = re.compile(
    r"```sql[^`]*?\bselect\b.*?(?:```|\Z)|<query>.*?(?:</query>|\Z)", re.DOTALL | re.IGNORECASE
)
_REASON = re.compile(r"\breason\b[*_]*\s*:[*_]*\s*(.+)", re.IGNORECASE)
_LONGEST_LINE = 2000
_AS_ASKED = re.compile(r"(UN)?SATISFACTORY\s*\nReason: (\w[^<\n]{0,1000})$", re.MULTILINE)


class Reading(NamedTuple):
    verdict: Verdict
    reason: str | None


class _Statement(NamedTuple):
    verdict: Verdict
    final: bool
    line: int
    rest: str


def read_verdict(reply: str) -> Reading | None:
    """
    >>> read_verdict("Not satisfactory: the join key is off.")
    Reading(verdict='UNSATISFACTORY', reason='the join key is off.')
    >>> read_verdict("SATISFACTORY or UNSATISFACTORY")
    """
    text = without_reasoning(reply)
    if (plain := _AS_ASKED.match(text)) and text.lower().count("satisfactory") == 1:  # a short cut for most
        return Reading("UNSATISFACTORY" if plain[1] else "SATISFACTORY", plain[2].strip())
    if readings := list(_in_json(text)):
        return readings[0] if len({reading.verdict for reading in readings}) == 1 else None

    written = _TAG.sub("\n", _CODE.sub("", text)).splitlines()
    written = [line[:_LONGEST_LINE] for line in written if not _BOTH_OFFERED.search(line[:_LONGEST_LINE])]
    lines = [_DECORATION.sub("", line).strip() for line in written]
    statements = list(_statements(lines))
    binding = [statement for statement in statements if statement.final] or statements
    if len({statement.verdict for statement in binding}) != 1:
        return None
    first, last = binding[0], binding[-1]
    if _takes_it_back("\n".join([last.rest, *lines[last.line + 1 :]]), last.verdict):
        return None
    return Reading(first.verdict, _reason(written, lines, first))


def _in_json(text: str) -> Iterator[Reading]:
    for brace in list(re.finditer(r'\{\s*"', text))[:20]:
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
            fields = {key.lower(): value for key, value in found.items()}
            if word := re.fullmatch(_WORD, str(fields.get("verdict")).strip(), re.IGNORECASE):
                reason = fields.get("reason")
                yield Reading(_verdict(word), reason if isinstance(reason, str) else None)


def _statements(lines: list[str]) -> Iterator[_Statement]:
    for number, line in enumerate(lines):
        for pattern in _STATEMENTS:
            for found in pattern.finditer(line):
                rest = line[found.end() :]
                if not _DENIED.match(rest):
                    label = (found.groupdict().get("label") or "").lower()
                    final = any(word in label for word in ("final", "revised", "correct"))
                    yield _Statement(_verdict(found), final, number, rest)


def _verdict(found: re.Match[str]) -> Verdict:
    return "SATISFACTORY" if bool(found["negated"]) == bool(found["un"]) else "UNSATISFACTORY"


def _takes_it_back(rest: str, verdict: Verdict) -> bool:
    """Whether the model goes on to change its mind, as in "Wait, that makes it UNSATISFACTORY"."""
    doubt = _SECOND_THOUGHTS.search(rest)
    later = _SHOUTED.finditer(rest, doubt.end()) if doubt else ()
    return any(_verdict(word) != verdict for word in later)


def _reason(written: list[str], lines: list[str], statement: _Statement) -> str | None:
    """The first labelled reason after the verdict, or else before it, or else the words that follow it."""
    for part in (written[statement.line :], written):
        if labelled := _REASON.search("\n".join(part)):
            return labelled[1].strip()
    following = [statement.rest.lstrip(" .,;:!|-\u2013\u2014"), *lines[statement.line + 1 :]]
    return next(filter(None, following), None)

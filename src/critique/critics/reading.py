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
_LABEL = r"(?P<label>(?:(?:my|the|final|overall|revised|corrected)\s+)*{})\s*(?:is\b:?|[:=\u2013\u2014-])\s*"
_LABELS = (
    "(?:verdict|answer|assessment|result|rating|conclusion|decision|evaluation|review|status|correction)"
)
_STOP = r"(?=\s*(?:$|[.,;:!(\u2013\u2014]|-\s|\breason\b|\bbecause\b|\bsince\b|\bas\b))"

_HEADLINE = re.compile(rf"^[\W\d_]*{_WORD}{_STOP}", re.IGNORECASE)
_LABELLED = re.compile(
    rf"(?:^[\W\d_]*|[.!]\s+){_LABEL.format(_LABELS)}[^\w\s]*\s*{_WORD}{_STOP}", re.IGNORECASE
)
_SENTENCE = re.compile(
    rf"(?:^[\W\d_]*|[.!:]\s+|(?:overall|therefore|so|yes|no),?\s+)(?:the|this|it)\s+(?:sql\s+)?(?:query\s+)?is\s+{_WORD}{_STOP}",
    re.IGNORECASE,
)
_BOTH_OFFERED = re.compile(r"satisfactory\W*(?:or|and|vs|[/|,])\W*(?:un|not\s+)?satisfactory", re.IGNORECASE)
_DENIED = re.compile(r"\s*:\s*(?:no|false|n/a)\W*$", re.IGNORECASE)
_SHOUTED = re.compile(r"\b(?:UN)?SATISFACTORY\b")
_DECORATION = re.compile(r"[*`\"“”\[\]]|(?<!\w)['_]+|['_]+(?!\w)|</?\w+>")
_CODE = re.compile(r"```sql.*?(?:```|\Z)|<query>.*?(?:</query>|\Z)", re.DOTALL | re.IGNORECASE)
_REASON = re.compile(r"\breason\b[*_]*\s*:[*_]*\s*(.+)", re.IGNORECASE)
_LONGEST_LINE = 2000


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
    if readings := list(_in_json(text)):
        return readings[0] if len({reading.verdict for reading in readings}) == 1 else None

    text = _CODE.sub("", text)
    lines = [_DECORATION.sub("", line[:_LONGEST_LINE]).strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not _BOTH_OFFERED.search(line)]
    statements = list(_statements(lines))
    finals = [statement for statement in statements if statement.final]
    if len({statement.verdict for statement in finals or statements}) != 1:
        return None
    stated = (finals or statements)[-1]
    if _ends_on_the_other(lines[stated.line :], stated.verdict):
        return None
    return Reading(stated.verdict, _reason(text, lines, statements[0]))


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
        for pattern in (_HEADLINE, _LABELLED, _SENTENCE):
            for found in pattern.finditer(line):
                rest = line[found.end() :]
                if not _DENIED.match(rest):
                    label = (found.groupdict().get("label") or "").lower()
                    final = any(word in label for word in ("final", "revised", "correct"))
                    yield _Statement(_verdict(found), final, number, rest)


def _verdict(found: re.Match[str]) -> Verdict:
    return "SATISFACTORY" if bool(found["negated"]) == bool(found["un"]) else "UNSATISFACTORY"


def _ends_on_the_other(lines: list[str], verdict: Verdict) -> bool:
    """Whether the model went on to change its mind, as in "Wait, that makes it UNSATISFACTORY"."""
    last = lines[-1]
    words = list(_SHOUTED.finditer(last))
    if not words or last[words[-1].end() :].strip(" .!"):
        return False
    negated = last[: words[-1].start()].lower().rstrip().endswith("not")
    return (words[-1][0] == verdict) == negated


def _reason(text: str, lines: list[str], statement: _Statement) -> str | None:
    if labelled := _REASON.search(text):
        return labelled[1].strip()
    following = [statement.rest.lstrip(" .,;:!-\u2013\u2014"), *lines[statement.line + 1 :]]
    return next(filter(None, following), None)

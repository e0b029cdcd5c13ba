"""Faults in a list of errors. A flag changes neither the score nor the verdict."""

import re
from collections.abc import Sequence

from critique.critics.quotes import is_quoted
from critique.critics.styles.subject import Subject
from critique.records import Flag, FoundError

LEAST_MAJOR = 2.5
LONGEST_EXPLANATION = 600
LONGEST_ANALYSIS = 3000
"""In characters, since not every language puts spaces between words."""

_REFERENCE = re.compile(
    r"\b(?:reference|gold(?:en)?)[ -](?:answer|output|translation|summary|solution|query|sql|text|response)"
    r"|\bground[ -]truth|\bgold[ -]standard"
    # Not "the reference to a column" or "the reference date".
    r"|\bthe reference(?=\s*(?:$|[.,;:)]|['\u2019]s\b)"
    r"|\s+(?:\w+ly\s+)?(?:says|states|uses|has|mentions|shows|gives|includes|contains|reads|does|which"
    r"|indicates|specifies|suggests|lists|translates|provided|given|the|it|and|but)\b)",
    re.IGNORECASE,
)


def flags(errors: Sequence[FoundError], subject: Subject) -> tuple[Flag, ...]:
    lengths = [len(error.explanation) for error in errors]
    raised: dict[Flag, bool] = {
        "location_not_in_output": not all(is_quoted(error.location, subject.output) for error in errors),
        "severity_contradicts_penalty": any(
            (error.severity == "major") != (error.penalty >= LEAST_MAJOR) for error in errors
        ),
        "overlong_analysis": max(lengths, default=0) > LONGEST_EXPLANATION or sum(lengths) > LONGEST_ANALYSIS,
        "leans_on_reference": any(_cites_unseen_reference(error.explanation, subject) for error in errors),
    }
    return tuple(flag for flag, found in raised.items() if found)


def _cites_unseen_reference(explanation: str, subject: Subject) -> bool:
    """If the material itself speaks of one, the critic may well have seen it."""
    cited = [found[0].casefold() for found in _REFERENCE.finditer(explanation)]
    return any(all(words not in part.casefold() for part in subject.values.values()) for words in cited)

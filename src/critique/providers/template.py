"""A prompt that a user wrote. Only `{word}` is a placeholder, so JSON and SQL need no escaping."""

import re
from collections.abc import Collection

from critique.providers.protocol import Prompt

_PIECE = re.compile(r"\{\{(?P<escaped>[A-Za-z_]\w*)\}\}|\{(?P<name>[A-Za-z_]\w*)\}|[{}]")
_FIELDS = {"schema": "notes"}


def placeholders(written: str) -> Collection[str]:
    """
    >>> list(placeholders('{sql} {"a": {"b": 1}} {{c}} {2}'))
    ['sql']
    """
    return dict.fromkeys(piece["name"] for piece in _PIECE.finditer(written) if piece["name"])


def as_template(written: str) -> str:
    """The same text as part of a `Prompt` that is yet to be filled.

    >>> as_template('{schema} {"a": {"b": 1}} {{c}}').format(notes="N")
    'N {"a": {"b": 1}} {c}'
    """

    def converted(piece: re.Match[str]) -> str:
        if name := piece["name"]:
            return "{" + _FIELDS.get(name, name) + "}"
        return piece[0] if piece["escaped"] else piece[0] * 2

    return _PIECE.sub(converted, written)


def own_prompt(default: Prompt, system: str | None, user: str | None) -> Prompt:
    """A part that is not given stays as it was, unless the schema would then be sent twice."""
    if system is None and user is not None and "schema" in placeholders(user):
        system = ""
    return Prompt(
        default.system if system is None else as_template(system),
        default.user if user is None else as_template(user),
    )

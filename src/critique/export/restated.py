"""A line with no journal, put as the prompt and the reply of the style that would have given it."""

import json
from collections.abc import Mapping
from functools import lru_cache

from pydantic import JsonValue

from critique.critics.protocol import Answer
from critique.critics.styles.options import StyleOptions
from critique.critics.styles.presets import DIMENSIONS
from critique.critics.styles.registry import STYLES, make_style
from critique.critics.styles.replies import InvalidReplyError
from critique.critics.styles.style import OneCall, Style
from critique.critics.styles.subject import TEXT, Subject
from critique.errors import InputError
from critique.export.composite import composite, scale_named
from critique.export.examples import Reason
from critique.records import Reply
from critique.tables import as_text

_SELF_CONTAINED = ("scores", "errors", "reasoned")
"""The others' prompts hold grades that a line does not define, or their replies hold more than it keeps."""


def restated(fields: Mapping[str, JsonValue], subject: Subject) -> tuple[Style, Answer] | Reason:
    """The style reads the reply as it would a model's, and so validates it and flags it."""
    if (name := as_text(fields["style"])) not in STYLES:  # another tool's `style` may be "formal"
        name = _name_by_fields(fields)
    if name not in _SELF_CONTAINED:
        return Reason.no_prompt
    scores, scale = fields["scores"], fields["scale"]
    if name == "scores" and scale_named(scale) == "0-5":  # that style has no such scale
        return Reason.no_prompt
    try:
        if name != "scores":
            style = _style(name)
        elif isinstance(scores, dict) and composite(scores, scale) is not None:
            style = _style(name, tuple(scores), scale_named(scale))
        else:
            return Reason.malformed_feedback
    except InputError:  # such as one dimension in two spellings
        return Reason.malformed_feedback
    wanted = style.template.shape["properties"] if style.template.shape else ()
    reply = json.dumps({key: fields[key] for key in wanted if fields[key] is not None}, ensure_ascii=False)
    try:
        return style, style.read(subject, reply).as_answer(Reply(text=reply))
    except InvalidReplyError:
        return Reason.malformed_feedback


def _name_by_fields(fields: Mapping[str, JsonValue]) -> str:
    if fields["scores"] is None and fields["errors"] is not None:
        return "errors"
    return "reasoned" if fields["scores"] is None and fields["verdict"] else "scores"


@lru_cache(maxsize=256)
def _style(name: str, dimensions: tuple[str, ...] | None = None, scale: str | None = None) -> OneCall:
    preset = next((terms for terms in DIMENSIONS.values() if set(terms) == set(dimensions or ())), None)
    options = {"style": name, "dimensions": preset or dimensions, "scale": scale}
    style = make_style(StyleOptions.model_validate(options), TEXT)
    assert isinstance(style, OneCall)
    return style

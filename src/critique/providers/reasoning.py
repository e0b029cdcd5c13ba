"""Open models think aloud in the reply's own text. That is not their answer."""

import re

_TAG = re.compile(r"(</?)(?:think|thinking|reasoning)>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """The text outside <think> tags. Some chat templates write the opening tag themselves.

    >>> without_reasoning("<think>no</think>yes"), without_reasoning("no</think>yes<think>no")
    ('yes', 'yes')
    """
    first, *rest = _TAG.split(text)
    kept, thinking = [first], False
    for bracket, following in zip(rest[::2], rest[1::2], strict=True):
        if bracket == "</" and not thinking:
            kept.clear()
        thinking = bracket == "<"
        if not thinking:
            kept.append(following)
    return "".join(kept)

"""Open models think aloud in the reply's own text. That is not their answer."""

import re

_TAG = re.compile(r"(</?)(?:think|thinking|reasoning)>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """The text outside <think> tags. Some chat templates write the opening tag themselves.

    >>> without_reasoning("<think>no</think>yes"), without_reasoning("no</think>yes<think>no")
    ('yes', 'yes')
    """
    kept: list[str] = []
    thinking = False
    for i, part in enumerate(_TAG.split(text)):
        if i % 2 == 0:
            kept += [] if thinking else [part]
        else:
            if part == "</" and not thinking:
                kept.clear()
            thinking = part == "<"
    return "".join(kept)

"""An example as a line that TRL's trainers load."""

import json

from critique.export.examples import Example

_ENCODER = json.JSONEncoder(ensure_ascii=False)
# JSON allows these in a string, but some readers end a line at them.
_LINE_ENDS = {"\x85": r"\u0085", "\u2028": r"\u2028", "\u2029": r"\u2029"}


def json_line(example: Example, plain: bool) -> bytes:
    """Half a surrogate pair becomes a question mark: escaped, it would make Arrow refuse the file."""
    line = _ENCODER.encode((_standard if plain else _conversational)(example) | example.about)
    if not line.isascii():
        for character, escape in _LINE_ENDS.items():
            line = line.replace(character, escape)
    return line.encode(errors="replace") + b"\n"


def _conversational(example: Example) -> dict[str, object]:
    parts = {"system": example.prompt.system, "user": example.prompt.user}
    prompt = [{"role": role, "content": text} for role, text in parts.items() if text]
    replies = {name: [{"role": "assistant", "content": text}] for name, text in example.replies.items()}
    return {"prompt": prompt, **replies}


def _standard(example: Example) -> dict[str, object]:
    """TRL puts nothing between prompt and completion. A blank line there would be tokenized two ways."""
    prompt = "\n\n".join(filter(None, (example.prompt.system, example.prompt.user))).rstrip() + "\n"
    return {"prompt": prompt, **example.replies}

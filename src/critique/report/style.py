"""A critic's style, and what passes in it, in words."""

from collections.abc import Mapping

from pydantic import JsonValue


def style_in_words(style: str, settings: Mapping[str, JsonValue] | None) -> str:
    """
    >>> style_in_words("scores", {"threshold": 80.0, "scale": "percent"})
    'scores style, passing at 80% or more'
    >>> style_in_words("grade", {"rubric": {"passing": ["A", "B"]}})
    'grade style, passing with A or B'
    """
    settings = settings or {}
    name = f"{style} style" + (f" ({settings['control']})" if "control" in settings else "")
    match settings:
        case {"threshold": float(least)}:
            unit = "%" if settings.get("scale") == "percent" else ""
            return f"{name}, passing at {least:g}{unit} or more"
        case {"rubric": {"passing": list(grades)}}:
            return f"{name}, passing with {' or '.join(map(str, grades))}"
        case _:
            return name

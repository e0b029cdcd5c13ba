"""Decide each critic's style, from the command line and from what the critic has of its own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from critique.critics.styles.options import StyleOptions, chosen
from critique.critics.styles.registry import STYLES, VERDICT, make_style, style_name, takers
from critique.critics.styles.style import Style
from critique.critics.styles.subject import Medium
from critique.errors import InputError
from critique.run.settings import StyleSettings


def styles_for(
    settings: StyleSettings, own: Mapping[str, StyleOptions], notices: list[str], default: str = VERDICT
) -> dict[str, StyleOptions]:
    """`own` has every critic that can take a style. An option goes to those whose style has a use for it."""
    given = _given(settings)
    if given and not own:
        raise InputError(f"--{next(iter(given))} needs a critic that is a model, such as claude or gpt")
    style = style_name(StyleOptions(style=settings.style)) if settings.style is not None else None
    settled = {}
    for name, options in own.items():
        with _about(name):
            was = style_name(options) if options.style is not None else None
        now = style or was or default
        if was and now != was:
            notices.append(f"--style {now} replaces the {was} style of '{name}'.")
            options = StyleOptions()
        wanted = {option: value for option, value in given.items() if option in STYLES[now].options}
        settled[name] = options.model_copy(update={**_displaced(options, wanted), **wanted, "style": now})
    for option in sorted(given.keys() - {"style"}):
        if not any(option in STYLES[style_name(options)].options for options in settled.values()):
            raise InputError(f"--{option} needs --style {takers(option)}")
    return settled


def style_of(critic: str, options: StyleOptions, medium: Medium) -> Style:
    with _about(critic):
        return make_style(options, medium)


@contextmanager
def _about(critic: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"critic '{critic}': {error}") from error


def _displaced(own: StyleOptions, wanted: Mapping[str, object]) -> dict[str, None]:
    """The critic's own options that make no sense beside those from the command line."""
    clashes = {
        "threshold": "scale" in wanted and wanted["scale"] != (own.scale or "1-5"),
        "rubric": wanted.get("control") == "question-only",
        "control": "rubric" in wanted,
    }
    return {option: None for option, clash in clashes.items() if clash}


def _given(settings: StyleSettings) -> dict[str, object]:
    given = {
        name: value for name in StyleOptions.model_fields if (value := getattr(settings, name)) is not None
    }
    if settings.scale is not None:
        given["scale"] = chosen(settings.scale, ("1-5", "percent"), "scale")
    if settings.control is not None:
        given["control"] = chosen(settings.control, ("fixed", "question-only"), "control")
    if settings.rubric is not None:
        given["rubric"] = Path(settings.rubric)
    return given

"""What `--corrupt` and `--effect` ask for."""

from dataclasses import dataclass
from typing import Literal, get_args

from critique.cases.toml import did_you_mean
from critique.corrupt.operator import Operator
from critique.corrupt.registry import OPERATORS
from critique.errors import InputError
from critique.records import Effect

_FIRST_KINDS = ("join", "group", "date")
"""The kinds of the published experiment, which `random` and `all` stand for."""
_EFFECTS: dict[str | None, tuple[tuple[Effect, ...], ...]] = {
    None: (("wrong_result",), ("error",)),
    "wrong_result": (("wrong_result",),),
    "error": (("error",),),
    "any": (get_args(Effect),),
}
_EFFECT_ALIASES = {"quiet": "wrong_result"}

Plan = Literal["random", "any", "all", "each"]


@dataclass(frozen=True)
class Recipe:
    plan: Plan
    operators: dict[str, tuple[Operator, ...]]
    """By kind, in the registry's order."""
    effects: tuple[tuple[Effect, ...], ...]
    """The effects that will do, then those to fall back on."""
    subject: str
    """The operators, in words for a message."""


def recipe_for(mode: str, effect: str | None = None) -> Recipe:
    names = list(dict.fromkeys(_plain(name) for name in mode.split(",") if name.strip()))
    effects = _effects(effect)
    if names in (["random"], ["all"]):
        return Recipe(
            "all" if names == ["all"] else "random", _named(_FIRST_KINDS), effects, "join, group or date "
        )
    plan: Plan = "each" if "each" in names else "any"
    chosen = [name for name in names if name != plan]
    known = [*OPERATORS, *(rule.name for rules in OPERATORS.values() for rule in rules)]
    for name in [name for name in chosen if name not in known] if names else [mode]:
        if name in get_args(Plan):
            raise InputError(f"--corrupt {name} cannot be part of this list")
        hint = did_you_mean(name, [*get_args(Plan), *known]) or (
            f"; --corrupt takes {', '.join([*get_args(Plan), *OPERATORS])} or an operator"
            " from `critique corrupt --list`"
        )
        raise InputError(f"unknown corruption '{name}'{hint}")
    return Recipe(plan, _named(chosen or known), effects, " or ".join(chosen) + " " * bool(chosen))


def _plain(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _effects(effect: str | None) -> tuple[tuple[Effect, ...], ...]:
    name = effect and _EFFECT_ALIASES.get(_plain(effect), _plain(effect))
    if name not in _EFFECTS:
        raise InputError(f"unknown effect '{effect}'; --effect takes {', '.join(filter(None, _EFFECTS))}")
    return _EFFECTS[name]


def _named(names: tuple[str, ...] | list[str]) -> dict[str, tuple[Operator, ...]]:
    chosen = {
        kind: tuple(rule for rule in rules if kind in names or rule.name in names)
        for kind, rules in OPERATORS.items()
    }
    return {kind: rules for kind, rules in chosen.items() if rules}

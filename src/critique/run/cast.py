"""Decide who codes and who reviews, from the names given and the keys at hand."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from critique.cases.toml import did_you_mean
from critique.coders.model import ModelCoder
from critique.coders.protocol import Coder
from critique.coders.rewrite import RewriteCoder
from critique.critics.dryrun import dryrun_critic
from critique.critics.lint import lint, lint_critic
from critique.critics.protocol import Critic
from critique.critics.styles.critic import StyledCritic, options_of
from critique.critics.styles.options import StyleOptions
from critique.critics.styles.registry import VERDICT, make_style
from critique.critics.styles.subject import SQL
from critique.critics.verdict import VerdictCritic
from critique.errors import InputError
from critique.oracle.sandbox import Sandbox
from critique.providers.credentials import Environment
from critique.providers.model import Model, Provider
from critique.providers.vendors import VENDORS, Vendor
from critique.records import REWRITE, Participant, Price
from critique.run.settings import Settings
from critique.run.styling import styles_for

_BASELINE_CODERS = (REWRITE,)
_BASELINE_CRITICS: dict[str, Callable[[Sandbox], Critic]] = {"lint": lint_critic, "dryrun": dryrun_critic}


class _Choice(NamedTuple):
    name: str
    vendor: Vendor | None = None
    model: str = ""


class Cast:
    """Creating one makes no call, and raises InputError if any call could not be made.

    Where the settings name no critic, those of `earlier` review again, with the models that they had.
    """

    def __init__(
        self,
        settings: Settings,
        sandbox: Sandbox,
        with_coders: bool = True,
        earlier: Sequence[Participant] = (),
    ) -> None:
        self._gated = settings.gated
        self._environment = Environment()
        self._concurrency = settings.concurrency or 32
        self._providers: dict[str, Provider] = {}
        self.notices: list[str] = []
        self.prices: dict[str, Price] = {}

        coders = self._choose("coder", settings.coders, _BASELINE_CODERS) if with_coders else []
        coders = _with_model("coder", settings.coder_model, coders)
        if earlier and not settings.critics:
            critics = [
                _parse("critic", p.name, _BASELINE_CRITICS)._replace(model=p.model or "") for p in earlier
            ]
        else:
            critics = self._choose("critic", settings.critics, _BASELINE_CRITICS)
        critics = _with_model("critic", settings.critic_model, critics)
        judges = {name: self._model(vendor, model) for name, vendor, model in critics if vendor}

        def no_critic_left() -> bool:
            return len(judges) == len(critics) and all(judge.stopped for judge in judges.values())

        self.rewriter = RewriteCoder(sandbox, settings.seed, lint)
        self.coders: list[Coder] = [
            ModelCoder(name, replace(self._model(vendor, model), futile=no_critic_left))
            if vendor
            else self.rewriter
            for name, vendor, model in coders
        ]
        own = {p.name: options_of(p) for p in earlier}
        styles = styles_for(settings, {name: own.get(name, StyleOptions()) for name in judges}, self.notices)
        self.critics: list[Critic] = [
            _model_critic(name, judges[name], styles[name]) if vendor else _BASELINE_CRITICS[name](sandbox)
            for name, vendor, _ in critics
        ]

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.close()

    def _choose(self, role: str, given: Sequence[str], baselines: Collection[str]) -> list[_Choice]:
        names = [part.strip() for name in given for part in name.split(",")] or self._defaults(baselines)
        return [_parse(role, name, baselines) for name in dict.fromkeys(names)]

    def _defaults(self, baselines: Collection[str]) -> list[str]:
        keyed = [name for name, vendor in VENDORS.items() if self._environment.has_key(vendor)]
        missing = [vendor for name, vendor in VENDORS.items() if name not in keyed]
        variables = " or ".join(vendor.key_variable for vendor in missing)
        if not keyed and self._gated:
            raise InputError(
                f"no API key found, and a gated run does not fall back on the baselines: set {variables}, "
                "or name them, as in `--coder rewrite --critic lint`"
            )
        if not keyed:
            notice = (
                "No API key found, so this run uses baselines, which need no model. "
                f"To measure models, set {variables} in the environment or in .env."
            )
        else:
            others = " and ".join(vendor.name for vendor in missing)
            notice = (
                f"Only {' and '.join(keyed)} has a key, so this run uses it. Set {variables} to add {others}."
            )
        if missing and notice not in self.notices:
            self.notices.append(notice)
        return keyed or list(baselines)

    def _model(self, vendor: Vendor, name: str) -> Model:
        if vendor.name not in self._providers:
            credentials = self._environment.credentials(vendor)
            self._providers[vendor.name] = Provider(vendor, credentials, self._concurrency)
        return Model(self._providers[vendor.name], name)


def _model_critic(name: str, model: Model, options: StyleOptions) -> Critic:
    style = make_style(options, SQL)
    return VerdictCritic(name, model) if options.style == VERDICT else StyledCritic(name, model, style)


def _parse(role: str, name: str, baselines: Collection[str]) -> _Choice:
    if name in baselines:
        return _Choice(name)
    prefix, colon, model = name.partition(":")
    if prefix in VENDORS and (model or not colon):
        return _Choice(name, VENDORS[prefix], model or VENDORS[prefix].default_model)
    known = [*VENDORS, *baselines]
    hint = did_you_mean(name, known) or f"; choose from {', '.join(known)} or PROVIDER:MODEL"
    raise InputError(f"unknown {role} '{name}'{hint}")


def _with_model(role: str, model: str | None, choices: list[_Choice]) -> list[_Choice]:
    if model is None:
        return choices
    target = _model_target(role, model, choices)
    return [choice._replace(model=model.strip()) if choice is target else choice for choice in choices]


def _model_target(role: str, model: str, choices: list[_Choice]) -> _Choice:
    """The one provider that --coder-model or --critic-model is meant for."""
    option = f"--{role}-model"
    if not model.strip():
        raise InputError(f"{option} needs a model's name")
    open_to_it = [choice for choice in choices if choice.name in VENDORS]
    if not open_to_it:
        variables = " or ".join(vendor.key_variable for vendor in VENDORS.values())
        raise InputError(f"{option} needs the {role} {' or '.join(VENDORS)}, with {variables} set")
    if len(open_to_it) > 1:
        open_to_it = [choice for choice in open_to_it if re.match(VENDORS[choice.name].model_pattern, model)]
    if len(open_to_it) != 1:
        raise InputError(f"{option} '{model}' could be for either provider; write --{role} PROVIDER:{model}")
    return open_to_it[0]

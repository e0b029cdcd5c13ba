"""Read a file of checks, and run them on a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from critique.cases.toml import read_toml, validated
from critique.critics.checks.kinds import KINDS, Check
from critique.errors import InputError
from critique.phrases import did_you_mean
from critique.records.judging import CheckCounts
from critique.tables import Table


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    checks: dict[str, dict[str, object]] = {}


@dataclass(frozen=True)
class Checks:
    path: Path
    by_name: Mapping[str, Check]

    def failures(self, table: Table) -> list[list[str]]:
        """For each row, the names of the checks that it fails."""
        failed: list[list[str]] = [[] for _ in table.rows]
        for name, check in self.by_name.items():
            outcomes = check.passes(table)
            for row, names in zip(table.rows, failed, strict=True):
                try:
                    names += [] if next(outcomes) else [name]
                except InputError as error:
                    raise InputError(f"{self.path}, check '{name}': {error}") from error
                except TimeoutError as error:
                    raise InputError(
                        f"{self.path}, check '{name}': its pattern ran out of time at {table.where(row)}; "
                        "look for a repeat inside a repeat, or a leading .*"
                    ) from error
        return failed

    def counts(self, failures: Sequence[Sequence[str]]) -> CheckCounts:
        failed = {name: sum(name in names for names in failures) for name in self.by_name}
        return CheckCounts(flagged=sum(map(bool, failures)), failed=failed)


def read_checks(path: Path) -> Checks:
    declared = read_toml(path, _File).checks
    if not declared:
        raise InputError(f"{path} has no checks; begin each with [checks.NAME]")
    return Checks(path, {name: _check(keys, f"{path}, check '{name}'") for name, keys in declared.items()})


def _check(keys: dict[str, object], where: str) -> Check:
    choices = f"; choose from {', '.join(KINDS)}"
    if "kind" not in keys:
        typo = next((key for key in keys if did_you_mean(key, ["kind"]) or key == "type"), None)
        cause = (
            f"unknown field '{typo}'; did you mean 'kind'?" if typo else f"field 'kind' is missing{choices}"
        )
        raise InputError(f"{where}: {cause}")
    kind = str(keys.pop("kind")).strip().lower()
    if kind not in KINDS:
        raise InputError(f"{where}: unknown kind '{kind}'{did_you_mean(kind, KINDS) or choices}")
    check = validated(keys, KINDS[kind], where)
    if fault := check.fault():
        raise InputError(f"{where}: {fault}")
    return check

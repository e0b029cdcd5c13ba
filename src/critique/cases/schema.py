"""A schema is a folder: its DDL, and optionally notes for prompts, settings and sample rows."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

from critique.cases.toml import read_toml
from critique.records import Dialect, HouseRules, Schema
from critique.textfile import read_text

SETTINGS_FILE = "schema.toml"


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    dialect: Dialect = "snowflake"
    # Mid-week and mid-month, so that a day, a week and a month all start at different moments.
    as_of: datetime = datetime(2025, 6, 18, 12)
    checks: dict[str, list[str]] = {}
    rules: HouseRules = HouseRules()

    @field_validator("dialect", mode="before")
    @classmethod
    def _in_any_case(cls, dialect: object) -> object:
        return dialect.strip().lower() if isinstance(dialect, str) else dialect


def load_schema(folder: Path, name: str) -> Schema:
    settings_path = folder / SETTINGS_FILE
    settings = read_toml(settings_path, _Settings) if settings_path.exists() else _Settings()
    as_of = settings.as_of.astimezone(UTC) if settings.as_of.tzinfo else settings.as_of
    ddl = _read(folder / "schema.sql")
    notes, rows = (
        _read(path) if path.exists() else "" for path in (folder / "schema.txt", folder / "rows.sql")
    )
    return Schema(
        name=name,
        dialect=settings.dialect,
        notes=notes or ddl,
        ddl=ddl,
        rows=rows,
        as_of=as_of.replace(tzinfo=None),
        checks=tuple((table, check) for table, checks in settings.checks.items() for check in checks),
        rules=settings.rules,
    )


def _read(path: Path) -> str:
    # Prompts and seeds must not depend on the line endings of a checkout.
    return "\n".join(read_text(path).splitlines()).strip()

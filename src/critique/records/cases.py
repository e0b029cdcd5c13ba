"""A case and its schema."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import ConfigDict

from critique.records.words import Dialect, Frozen


class HouseRules(Frozen):
    """The conventions in a schema's notes, in a form that the `lint` critic can check."""

    model_config = ConfigDict(extra="forbid")

    soft_delete: str | None = None
    required_joins: tuple[str, ...] = ()
    ilike_lookups: tuple[str, ...] = ()
    dateadd_only: bool = False
    safe_ratios: bool = False


class RowsFile(Frozen):
    """A file of the user's own rows: one table's, as CSV or Parquet, or a DuckDB or SQLite database."""

    path: str
    format: Literal["csv", "parquet", "duckdb", "sqlite"]
    sha256: str


class Schema(Frozen):
    name: str
    dialect: Dialect
    notes: str
    ddl: str
    rows: str = ""
    """INSERT statements for the fixed sample rows."""
    rows_files: tuple[RowsFile, ...] = ()
    as_of: datetime
    checks: tuple[tuple[str, str], ...] = ()
    """Tables and conditions that hold in the data, though the DDL does not declare them."""
    rules: HouseRules = HouseRules()


class LabelledQuery(Frozen):
    """An answer to a case's task that someone has judged right or wrong. No witness backs the label."""

    id: str
    sql: str
    correct: bool
    errors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    task: str
    reference: str
    """Empty in a case that has only labelled queries."""
    ground_truth: bool
    """The task pins its result down, so a rejection of the reference is a false positive."""
    schema: Schema
    imported_from: str | None = None
    """The data set whose gold query the reference is."""
    queries: tuple[LabelledQuery, ...] = ()

"""What the oracle asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, NamedTuple

from critique.errors import LimitError, TooManyRowsError
from critique.oracle import limits
from critique.oracle.database import Database, Row, Value, size_of
from critique.records import Schema
from critique.sql.catalog import Column
from critique.sql.ddl import catalog_of

SUBJECT = "value"
"""The name that a test of one column uses for that column."""


class Result(NamedTuple):
    columns: list[str]
    rows: list[Row]


class Engine(ABC):
    """A locked-down, in-memory copy of one schema's tables. No query that it is given need be trusted."""

    name: ClassVar[Literal["duckdb", "sqlite"]]
    rounds: ClassVar[int]
    """How many rounds of generated databases a thorough comparison can afford."""
    few_rows: ClassVar[int]
    """A mutant's witness of this many rows is not worth the time that shrinking it further would take."""
    shuffles: ClassVar[int]
    """In how many random orders, beside the reverse one, a witness's rows are inserted."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.catalog = catalog_of(schema)
        self._loaded: Database = {}

    @abstractmethod
    def compile(self, sql: str) -> None:
        """Raise QueryError unless this is one read-only query whose names all bind."""

    @abstractmethod
    def run(self, sql: str, database: Database | None = None, shortcuts: bool = True) -> Result:
        """With no database, the query reads no table. Without `shortcuts`, it runs as a replay would."""

    @abstractmethod
    def passes(self, column: Column, values: Sequence[Value], tests: Sequence[str]) -> list[Row]:
        """For each value: whether the column can hold it, then whether it passes each test of SUBJECT."""

    @abstractmethod
    def or_null(self, expression: str) -> str:
        """The expression, but NULL where it would fail."""

    @abstractmethod
    def stored(self, insert_script: str, database: Database) -> Database:
        """The schema's own rows as the tables hold them: the database's, and those that the script adds."""

    def _changes(self, database: Database) -> Database:
        """The tables whose rows must be replaced."""
        wanted = dict.fromkeys(self._loaded, ()) | database
        return {table: rows for table, rows in wanted.items() if rows is not self._loaded.get(table, ())}

    def _fetch(self, fetch_many: Callable[[int], list[Row]]) -> list[Row]:
        most = limits.MAX_ROWS + size_of(self._loaded)
        rows = fetch_many(most + 1)
        if len(rows) > most:
            raise TooManyRowsError(f"the query returns more than {most:,} rows")
        sizes = (len(value) for row in rows for value in row if isinstance(value, str | bytes | list))
        if sum(sizes) > limits.MAX_RESULT_CHARACTERS:
            raise LimitError(f"the query returns more than {limits.MAX_RESULT_CHARACTERS:,} characters")
        return rows

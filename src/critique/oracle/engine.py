"""A locked-down, in-memory DuckDB that holds one schema's tables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

import duckdb
from sqlglot import exp

from critique.errors import InputError, LimitError, QueryError, first_line
from critique.oracle import limits
from critique.oracle.database import Database, Row, create_statement, insert_statement, quote
from critique.oracle.translate import to_duckdb
from critique.records import Schema
from critique.sql.catalog import Table
from critique.sql.ddl import catalog_of
from critique.sql.parsing import parse_script

_AT_START: dict[str, str | bool | int | float | list[str]] = {
    "threads": 1,
    "memory_limit": limits.SOFT_MEMORY,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
_LOCK_DOWN = f"""
    SET GLOBAL TimeZone = 'UTC';
    SET ieee_floating_point_ops = {{ieee}};
    SET max_execution_time = {limits.SOFT_SECONDS * 1000};
    SET enable_external_access = false;
    SET disabled_filesystems = 'LocalFileSystem';
    SET lock_configuration = true;
"""


class Result(NamedTuple):
    columns: list[str]
    rows: list[Row]


class Engine:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.catalog = catalog_of(schema)
        self._loaded: Database = {}
        self._connection = duckdb.connect(config=_AT_START)
        # Dividing by zero gives infinity in DuckDB's own dialect and is an error in Snowflake.
        self._connection.execute(_LOCK_DOWN.format(ieee=schema.dialect == "duckdb"))
        self._creates = {table: create_statement(table, constrained=False) for table in self.catalog.tables}
        with self._blaming("schema.sql"):
            self._write("".join(self._creates.values()))

    def run(self, sql: str, database: Database | None = None) -> Result:
        """Run one DuckDB query, which need not be trusted. With no database, it reads no table."""
        if database is not None:
            self._load(database)
        with self._errors():
            statements = self._connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise QueryError("not a read-only query")
            self._connection.execute("BEGIN TRANSACTION READ ONLY")
            try:
                cursor = self._connection.execute(statements[0])
                columns = [column[0] for column in cursor.description]
                rows = cursor.fetchmany(limits.MAX_ROWS + 1)
            finally:
                with suppress(duckdb.TransactionException):
                    self._connection.execute("ROLLBACK")
        if len(rows) > limits.MAX_ROWS:
            raise LimitError(f"the query returns more than {limits.MAX_ROWS:,} rows")
        return Result(columns, rows)

    @cached_property
    def sample(self) -> Database:
        """The schema's fixed rows."""
        self._load({})
        with self._blaming("rows.sql"):
            inserts = parse_script(self.schema.rows, self.schema.dialect)
            if not all(isinstance(tree, exp.Insert) for tree in inserts):
                raise QueryError("only INSERT statements are allowed")
            self._write(";".join(to_duckdb(tree, self.schema) for tree in inserts))
            self._loaded = {table: self._rows(table) for table in self.catalog.tables}
        return dict(self._loaded)

    def _rows(self, table: Table) -> tuple[Row, ...]:
        # As text, which every type reads back exactly.
        return tuple(self.run(f"SELECT COLUMNS(*)::TEXT FROM {quote(table.name)}").rows)

    def _load(self, database: Database) -> None:
        script = []
        for table in self._loaded | database:
            rows = database.get(table, ())
            if rows is not self._loaded.get(table, ()):
                # DELETE would leave dead rows behind, and the table would grow with each load.
                script += [f"DROP TABLE {quote(table.name)};", self._creates[table]]
                script += [insert_statement(table, rows)] if rows else []
        self._write("".join(script))
        self._loaded = dict(database)

    def _write(self, script: str) -> None:
        if script:
            with self._errors():
                try:
                    self._connection.execute(f"BEGIN; {script}; COMMIT")
                except duckdb.Error:
                    with suppress(duckdb.TransactionException):
                        self._connection.execute("ROLLBACK")
                    raise

    @contextmanager
    def _errors(self) -> Iterator[None]:
        limits.heartbeat()
        try:
            yield
        except duckdb.InterruptException as error:
            raise LimitError(f"the query ran for more than {limits.SOFT_SECONDS} s") from error
        except duckdb.OutOfMemoryException as error:
            raise LimitError("the query ran out of memory") from error
        except (duckdb.FatalException, duckdb.InternalException) as error:
            engine_for.cache_clear()  # the database refuses all further work
            raise LimitError(f"DuckDB could not run the query: {first_line(error)}") from error
        except duckdb.Error as error:
            raise QueryError(first_line(error)) from error

    @contextmanager
    def _blaming(self, file: str) -> Iterator[None]:
        try:
            yield
        except (QueryError, LimitError) as error:
            raise InputError(f"{self.schema.name}/{file}: {error}") from error


@lru_cache(maxsize=4)
def engine_for(schema: Schema) -> Engine:
    """Connecting costs as much as twenty small queries, so a process keeps its engines."""
    return Engine(schema)

"""DDL as people write it and as databases export it."""

import pytest

from critique.cases.schema import schema_from_ddl
from critique.errors import InputError
from critique.sql.ddl import catalog_of


def read(ddl, dialect="postgres"):
    return catalog_of(schema_from_ddl(ddl, "s", dialect))


def test_constraints_added_later_count():
    ddl = "CREATE TABLE a (x INT); CREATE TABLE b (y INT); ALTER TABLE a ADD PRIMARY KEY (x);"
    catalog = read(ddl + "ALTER TABLE B ADD CONSTRAINT c FOREIGN KEY (Y) REFERENCES A (X);", "snowflake")
    assert not catalog.column("a.x").nullable
    assert catalog.same_key(catalog.column("a.x"), catalog.column("b.y"))


@pytest.mark.parametrize(
    ("ddl", "cause"),
    [
        ("", "no CREATE TABLE"),
        ("CREATE TABLE a (x INT", "syntax error"),
        ("CREATE TABLE a (x INT, PRIMARY KEY (y))", "a.y"),
        ("CREATE TABLE a (x INT); CREATE TABLE A (x INT)", "twice"),
    ],
)
def test_broken_ddl_names_the_file_and_the_cause(ddl, cause):
    with pytest.raises(InputError, match=f"s/schema.sql: .*{cause}"):
        read(ddl)

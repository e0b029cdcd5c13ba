"""A small schema that reads the same in every dialect, and what an operator proposes on it."""

from datetime import datetime

from critique.corrupt.registry import OPERATORS
from critique.records import Schema
from critique.sql.changes import splice
from critique.sql.source import source_of

RULES = {rule.name: rule for rules in OPERATORS.values() for rule in rules}

DDL = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, city TEXT NOT NULL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users (id),
    seller_id INTEGER REFERENCES users (id),
    status TEXT NOT NULL,
    price INTEGER NOT NULL,
    cost INTEGER,
    paid BOOLEAN NOT NULL,
    placed_at TIMESTAMP NOT NULL,
    sent_at TIMESTAMP
);
CREATE TABLE items (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL REFERENCES orders (id), units INTEGER);
"""


def shop(dialect, ddl=DDL):
    return Schema(name="shop", dialect=dialect, notes="", ddl=ddl, as_of=datetime(2025, 6, 18, 12))


def proposals(operator, sql, schema):
    return [splice(sql, change.edits) for change in RULES[operator].changes(source_of(sql, schema))]


def check(operator, marked, replacements, schema):
    """The query has its edited part in «», and `replacements` is all that may replace that part."""
    before, old, after = marked.replace("»", "«").split("«")
    assert proposals(operator, before + old + after, schema) == [before + new + after for new in replacements]

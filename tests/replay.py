"""Check a mutant as a sceptical reader would: with sqlglot and DuckDB, and none of critique's code."""

import json
from collections import Counter

import duckdb
import sqlglot
from sqlglot import exp


def replays(original, mutant, corruption):
    """Whether the witness shows the effect that the corruption, as JSON, claims."""
    witness = corruption["witness"]
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(witness["setup"])
        a = _rows(connection, original, witness["as_of"])
        try:
            b = _rows(connection, mutant, witness["as_of"])
        except duckdb.Error:
            return corruption["effect"] == "error" and _bag(a) == _bag(witness["rows_a"])
    as_recorded = _bag(a) == _bag(witness["rows_a"]) and _bag(b) == _bag(witness["rows_b"] or [])
    differ = _bag(a) != _bag(b) or (a != b and "ORDER BY" in original.upper())
    return corruption["effect"] == "wrong_result" and as_recorded and differ


def untouched_outside(original, mutant, edits):
    rebuilt, position = "", 0
    for edit in edits:
        if edit["start"] < position or original[edit["start"] : edit["end"]] != edit["before"]:
            return False
        rebuilt += original[position : edit["start"]] + edit["after"]
        position = edit["end"]
    return rebuilt + original[position:] == mutant


def _rows(connection, sql, as_of):
    def pin(node):
        if isinstance(node, exp.CurrentDate):
            return exp.cast(exp.Literal.string(as_of[:10]), "date")
        if isinstance(node, exp.CurrentTimestamp):
            return exp.cast(exp.Literal.string(as_of), "timestamp")
        return node

    return connection.execute(sqlglot.parse_one(sql, "snowflake").transform(pin).sql("duckdb")).fetchall()


def _bag(rows):
    return Counter(json.dumps([_plain(value) for value in row]) for row in rows)


def _plain(value):
    if hasattr(value, "isoformat"):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, str | None):
        return value and value.removesuffix("T00:00:00")
    return round(float(value), 6)

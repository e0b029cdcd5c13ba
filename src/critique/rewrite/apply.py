"""Apply a seeded choice of rules to a query, and check the outcome."""

import random
from collections.abc import Callable

from critique.errors import QueryError
from critique.oracle.checks import standing
from critique.records import Case, Schema
from critique.rewrite.rule import Rewrite
from critique.rewrite.rules import RULES
from critique.seeds import stream
from critique.sql.changes import splice
from critique.sql.source import Source, source_of
from critique.sql.spans import UnlocatableError

Lint = Callable[[Schema, str], list[str]]
"""Lists a query's faults by the house rules."""


def respell(sql: str, schema: Schema, rng: random.Random, task: str = "") -> str:
    """The same query as a coder with other habits would write it: about half of the rules, where they fit."""
    # Notes that are only the DDL ask for nothing, though they are full of keywords.
    instructions = task if schema.notes.split() == schema.ddl.split() else f"{task}\n{schema.notes}"
    for rule in RULES:
        if rng.random() < 0.5 and not rule.is_ruled_out_by(instructions):
            sql = apply_rule(rule, source_of(sql, schema), rng)
    return sql


def apply_rule(rule: Rewrite, source: Source, rng: random.Random) -> str:
    """The text after one use of the rule, unless that would rename an output column or disturb a comment."""
    try:
        if edits := rule.edits(source, rng):
            changed = source_of(splice(source.text, edits), source.schema)
            if _headings(changed) == _headings(source) and _comments(changed) == _comments(source):
                return changed.text
    except (UnlocatableError, QueryError):
        pass
    return source.text


def draft_rewrite(case: Case, *seed: str | int) -> str:
    return respell(case.reference, case.schema, stream(case.name, *seed), case.task)


def is_faithful(case: Case, sql: str, lint: Lint) -> bool:
    """Whether the oracle finds no difference from the reference, and lint no new fault."""
    if standing(case.schema, sql, case.reference) != "matches":
        return False
    # By their words: a fault names a join's columns in the order in which they are written.
    new, old = ({frozenset(fault.split()) for fault in lint(case.schema, q)} for q in (sql, case.reference))
    return new <= old


def _headings(source: Source) -> list[str]:
    """The result's column names. Engines name an expression with no alias after its text."""
    return [
        field.identifier.name or (source.written(field.definition) if field.definition else "")
        for field in source.names.outputs(source.tree)
    ]


def _comments(source: Source) -> list[str]:
    return [comment for token in source.all_tokens for comment in token.comments]

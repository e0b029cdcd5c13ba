"""Apply a seeded choice of rules to a reference, and have the oracle check the outcome."""

import random

from critique.errors import QueryError
from critique.oracle.checks import standing
from critique.records import Case, Edit, Schema
from critique.rewrite.rules import RULES
from critique.seeds import stream
from critique.sql.changes import overlap, splice
from critique.sql.source import source_of

_ATTEMPTS = 5


def rewrite_reference(case: Case, seed: int, iteration: int) -> str:
    """Another spelling of the reference, in which the oracle finds no difference; failing that, itself."""
    rng = stream("rewrite", seed, case.name, iteration)
    for _ in range(_ATTEMPTS):
        try:
            sql = respell(case.reference, case.schema, rng)
        except QueryError:
            continue
        if sql != case.reference and standing(case.schema, sql, case.reference) == "matches":
            return sql
    return case.reference


def respell(sql: str, schema: Schema, rng: random.Random) -> str:
    """Apply about half of the rules, each wherever it fits, as a coder with those habits would."""
    for rule in RULES:
        if rng.random() < 0.5:
            changes = list(rule.changes(source_of(sql, schema)))
            edits: list[Edit] = []
            for change in rng.sample(changes, len(changes)):
                if not overlap([*edits, *change.edits]):
                    edits += change.edits
            sql = splice(sql, edits)
    return sql

"""The catalogue says what the operators do, and no operator garbles a query."""

import subprocess
import sys
from contextlib import suppress

import pytest

from critique.corrupt.registry import OPERATORS
from critique.errors import QueryError
from critique.oracle.checks import require_runnable
from critique.report.catalogue import catalogue, render_catalogue
from critique.report.text import console
from critique.sql.changes import overlap, splice
from critique.sql.parsing import parse_query
from critique.sql.source import source_of

from shop import RULES, proposals, shop

BOTH = "FROM orders o JOIN users u ON o.user_id = u.id"
# An example is a fragment, which one of these makes a query of.
FRAMES = (
    f"SELECT u.name {BOTH} WHERE {{}}",
    f"SELECT {{}} {BOTH}",
    f"SELECT u.name {BOTH} {{}}",
    f"{{}} {BOTH}",
    "SELECT COUNT(*) {}",
    "SELECT 1 FROM orders o JOIN users u {}",
    "SELECT 1 FROM orders o LEFT JOIN items i {}",
    "SELECT 1 FROM orders o {} ON o.id = i.order_id",
    "SELECT id FROM users {} SELECT id FROM orders",
    "{}",
)


@pytest.mark.parametrize("entry", catalogue(), ids=lambda entry: entry["operator"])
def test_the_example_is_what_the_operator_proposes(entry):
    schema = shop("postgres" if "Postgres" in entry["summary"] else "snowflake")
    for frame in FRAMES:
        with suppress(QueryError):
            if frame.format(entry["after"]) in proposals(
                entry["operator"], frame.format(entry["before"]), schema
            ):
                return
    pytest.fail(f"{entry['before']} never becomes {entry['after']}")


def test_the_catalogue_lists_the_registry():
    listed = [(entry["kind"], entry["operator"], entry["effect"]) for entry in catalogue()]
    assert listed == [(kind, rule.name, rule.effect) for kind, rules in OPERATORS.items() for rule in rules]
    assert len({*RULES, *OPERATORS}) == len(listed) + len(OPERATORS)


def test_the_listing_fits_the_terminal(capsys):
    console().print(render_catalogue())
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert {*RULES, *OPERATORS} <= {line.split()[0] for line in lines if line.strip()}


def test_listing_does_not_load_the_parser():
    script = "import sys, critique.report.catalogue as c; c.catalogue(); exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_proposal_parses_and_those_marked_as_errors_fail(suite):
    for case in suite.select(["all"]):
        source = source_of(case.reference, case.schema)
        for rule in RULES.values():
            for number, change in enumerate(rule.changes(source)):
                mutant = splice(case.reference, change.edits)
                assert not overlap(change.edits)
                parse_query(mutant, case.schema.dialect)
                if rule.effect == "error" and number == 0:
                    with pytest.raises(QueryError):
                        require_runnable(case.schema, mutant)

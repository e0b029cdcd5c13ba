import random

import pytest

from critique.cases import Suite
from critique.critics.lint import lint
from critique.oracle.checks import standing
from critique.oracle.engine import engine_for
from critique.oracle.trial import probe_of
from critique.rewrite.apply import respell, rewrite_reference


class EveryRule(random.Random):
    def random(self):
        return 0.0

    def getrandbits(self, k):
        return super().getrandbits(k)


def columns(sql, schema):
    return engine_for(schema).run(probe_of(sql, schema).sql, {}).columns


@pytest.mark.parametrize("case", Suite().select(["all"]), ids=lambda case: case.name)
def test_the_rules_keep_meaning_columns_and_house_rules(case):
    sql = respell(case.reference, case.schema, EveryRule(1))
    assert sql != case.reference
    assert standing(case.schema, sql, case.reference) == "matches"
    assert columns(sql, case.schema) == columns(case.reference, case.schema)
    assert lint(case.schema, sql) == []


def test_a_rewrite_depends_on_the_seed_and_the_iteration(weekly):
    texts = [
        rewrite_reference(weekly, seed, iteration) for seed, iteration in ((1, 0), (1, 0), (1, 1), (2, 0))
    ]
    assert texts[0] == texts[1]
    assert len({weekly.reference, *texts}) == 4

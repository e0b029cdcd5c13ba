from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critique.analysis.grades import false_positive_grade, quality_grade
from critique.analysis.rates import clustered_rate, rate
from critique.analysis.summarise import summarise
from critique.records import Header, Item, Participant, Query, Reply, ResultGroups, Review, Run, StoredCase

# S and U are verdicts, F is a failed call, and ? a reply with no verdict.
VERDICTS = {"S": "SATISFACTORY", "U": "UNSATISFACTORY"}


def run_of(*rows, groups=()):
    """Each row is (coder, label, original text, critic a's answers, critic b's answers)."""
    case = StoredCase(name="c", description="", task="", reference="ref", ground_truth=True, schema_name="s")
    header = Header(
        run_id="r", started=datetime(2025, 1, 1), versions={}, coders=[Participant(name="x")],
        critics=[Participant(name="a"), Participant(name="b")], iterations=len(rows) - 1, critic_n=3,
        corrupt="random", seed=1, cases=[case], schemas=[],
    )  # fmt: skip
    run = Run(header, [], [], [], [ResultGroups(testcase="c", coder="x", groups=groups)])
    for n, (coder, label, text, *answers) in enumerate(rows):
        place = {"testcase": "c", "coder": coder, "iteration": n}
        sql = f"{text} with bug {n}" if label == "buggy" else text
        run.queries.append(Query(**place, sql=text, reply=Reply()))
        run.items.append(
            Item(**place, id=str(n), sql=sql, original=text, label=label, original_standing="matches")
        )
        for critic, letters in zip("ab", answers, strict=True):
            for repeat, letter in enumerate(letters):
                verdict, reply = VERDICTS.get(letter), Reply(failure="error" if letter == "F" else None)
                error = None if verdict else letter
                run.reviews.append(
                    Review(
                        item_id=str(n),
                        critic=critic,
                        repeat=repeat,
                        verdict=verdict,
                        reply=reply,
                        error=error,
                    )
                )
    return run


def counts(rate):
    return rate.hits, rate.total


def test_a_worked_summary():
    summary = summarise(
        run_of(
            ("x", "buggy", "one", "UUU", "USF"),
            ("x", "buggy", "two", "US?", "SSS"),
            ("x", "unknown", "three", "UUU", "FFS"),
            ("ground_truth", "correct", "ref", "SSS", "SUS"),
            groups=[[0, 2], [1]],
        )
    )
    a, b = summary.critics
    assert [counts(a.catch), counts(b.catch)] == [(4, 5), (1, 5)]
    assert [counts(a.false_positive), counts(b.false_positive)] == [(0, 3), (1, 3)]
    assert [counts(a.flip), counts(b.flip)] == [(1, 4), (2, 3)]
    assert [(a.failed, a.unparsed), (b.failed, b.unparsed)] == [(0, 1), (3, 0)]
    assert [(a.quality.name, a.false_positive_grade.name), (b.quality.name, b.false_positive_grade.name)] == [
        ("GOOD", "CLEAN"),
        ("POOR", "NOISY"),
    ]
    assert [counts(pair.accept) for pair in summary.pairs] == [(1, 8), (5, 6), (3, 3), (2, 3)]
    assert [counts(row.disagree) for row in summary.disagreement] == [(3, 5), (1, 3)]
    assert counts(summary.coders[0].results_agree) == (1, 3)
    assert not summary.complete
    assert not summary.at_ceiling


def test_no_answer_gives_no_rate():
    critic = summarise(run_of(("x", "buggy", "one", "F??", "UUU"))).critics[0]
    assert critic.catch.model_dump() == {"hits": 0, "total": 0, "rate": None, "interval": None}
    assert critic.quality is None


@pytest.mark.parametrize(("texts", "clusters"), [(["a", "b", "c"], 3), (["a b", "a\n  b;", " a b"], 1)])
def test_identical_texts_are_one_cluster(texts, clusters):
    summary = summarise(run_of(*(("x", "buggy", text, "UUU", "UUU") for text in texts)))
    assert summary.critics[0].catch.interval == rate(9, 9, clusters).interval
    assert summary.at_ceiling


def test_rewrites_are_in_their_references_cluster():
    summary = summarise(run_of(*(("rewrite", "buggy", text, "UUU", "UUU") for text in "abc")))
    assert summary.critics[0].catch.interval == rate(9, 9, 1).interval


def test_independent_observations_get_wilsons_interval():
    assert clustered_rate((n, n < 8) for n in range(10)).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1))
def test_an_interval_holds_its_rate_and_is_never_a_point(observations):
    found = clustered_rate(observations)
    low, high = found.interval
    assert 0 <= low <= found.rate <= high <= 1
    assert low < high


@pytest.mark.parametrize(
    ("hits", "total", "name", "tentative"),
    [
        (0, 100, "GOOD", False),
        (0, 6, "GOOD", True),
        (20, 100, "GOOD", True),
        (21, 100, "WEAK", True),
        (35, 100, "WEAK", False),
        (50, 100, "WEAK", True),
        (51, 100, "POOR", True),
        (90, 100, "POOR", False),
    ],
)
def test_quality_grades(hits, total, name, tentative):
    assert dict(quality_grade(rate(hits, total, total))) == {"name": name, "tentative": tentative}


def test_one_false_positive_is_not_clean():
    assert dict(false_positive_grade(rate(1, 500, 500))) == {"name": "NOISY", "tentative": False}

from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critique.analysis.grades import false_positive_grade, quality_grade
from critique.analysis.rates import clustered_rate, rate, tallied_rate
from critique.analysis.summarise import by_case, summarise
from critique.records import (
    Corruption,
    Header,
    Item,
    LabelledQuery,
    Participant,
    Query,
    Reply,
    ResultGroups,
    Review,
    Run,
    StoredCase,
)

# S and U are verdicts, F is a failed call, and ? a reply with no verdict.
VERDICTS = {"S": "SATISFACTORY", "U": "UNSATISFACTORY"}


def bug(kind="join", operator="left_join", impact=1.0):
    effect = "error" if impact is None else "wrong_result"
    return Corruption.model_construct(kind=kind, operator=operator, effect=effect, impact=impact)


def run_of(*rows, groups=(), **case):
    """Each row is (coder, label, original text, critic a's answers, critic b's, any other item fields)."""
    run = Run(None, [], [], [], [ResultGroups(testcase="c", coder="x", groups=groups)], finished=True)
    for n, (coder, label, text, a, b, *more) in enumerate(rows):
        fields = {
            "testcase": "c",
            "coder": coder,
            "iteration": n,
            "sql": text,
            "original_standing": "matches",
        }
        if coder == "labelled":
            fields |= {"label_source": "dataset"}
        elif label == "buggy":
            fields |= {"sql": f"{text} with bug {n}", "corruption": bug(), "label_source": "witness"}
        item = Item(**fields | dict(*more), id=str(n), original=text, label=label)
        run.items.append(item)
        run.queries.append(
            Query(**item.model_dump(include={"testcase", "coder", "iteration"}), sql=text, reply=Reply())
        )
        for critic, letters in (("a", a), ("b", b)):
            for repeat, letter in enumerate(letters):
                verdict, reply = VERDICTS.get(letter), Reply(failure="error" if letter == "F" else None)
                answer = {"verdict": verdict, "reply": reply, "error": None if verdict else letter}
                run.reviews.append(Review(item_id=item.id, critic=critic, repeat=repeat, **answer))
    stored = {
        "description": "",
        "task": "",
        "reference": "ref",
        "ground_truth": True,
        "schema_name": "s",
    } | case
    header = Header(
        run_id="r", started=datetime(2025, 1, 1), versions={}, coders=[Participant(name="x")],
        critics=[Participant(name="a"), Participant(name="b")], iterations=len(rows) - 1, critic_n=3,
        corrupt="random", seed=1, schemas=[],
        cases=[StoredCase(name=name, **stored) for name in sorted({item.testcase for item in run.items})],
    )  # fmt: skip
    return replace(run, header=header)


def split(rates):
    return {key: counts(rate) for key, rate in rates.items()}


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


def test_twins_are_paired_with_their_mutants_and_move_no_other_figure():
    differs = {"iteration": 9, "original_standing": "differs"}
    mutants = [
        ("x", "buggy", "one", "UUU", "US?", {"iteration": 0}),
        ("x", "buggy", "one", "SUU", "UUU", {"iteration": 0}),
        ("x", "buggy", "two", "UUU", "UUU", differs),
    ]
    twins = [
        ("x", "unknown", "one", "SUS", "?SS", {"iteration": 0, "twin": True}),
        ("x", "unknown", "two", "SSU", "SSS", differs | {"twin": True}),
    ]
    plain, twinned = summarise(run_of(*mutants)), summarise(run_of(*mutants, *twins))
    assert [counts(critic.tells_apart) for critic in twinned.critics] == [(3, 6), (2, 3)]
    assert twinned.pairs[0].tells_apart == twinned.critics[0].tells_apart
    assert split(twinned.critics[0].reject_own) == {"matches": (1, 3), "differs": (1, 3)}
    assert counts(twinned.coders[0].matches_reference) == counts(plain.coders[0].matches_reference) == (1, 2)
    assert twinned.disagreement == plain.disagreement
    new = {"tells_apart", "reject_own", "unparsed", "usage"}
    for before, after in zip([*plain.pairs, *plain.critics], [*twinned.pairs, *twinned.critics], strict=True):
        assert before.model_dump(exclude=new) == after.model_dump(exclude=new)


def test_the_catch_rate_is_broken_down():
    (critic, _) = summarise(
        run_of(
            ("x", "buggy", "one", "UUS", "", {"corruption": bug("join", "left_join", 0.9)}),
            ("x", "buggy", "two", "SSS", "", {"corruption": bug("join", "fan_out", 0.0)}),
            ("x", "buggy", "three", "UU?", "", {"corruption": bug("column", "invent", None)}),
        )
    ).critics
    assert split(critic.catch_by_kind) == {"column": (2, 2), "join": (2, 6)}
    assert split(critic.catch_by_operator) == {"fan_out": (0, 3), "invent": (2, 2), "left_join": (2, 3)}
    assert split(critic.catch_by_effect) == {"wrong_result": (2, 6), "error": (2, 2)}
    assert list(split(critic.catch_by_impact).items()) == [("slight", (0, 3)), ("total", (2, 3))]


@pytest.mark.parametrize(("origin", "published"), [("nl2sql-bugs", 0.7516), (None, None)])
def test_labelled_queries_are_kept_apart_from_proven_bugs(origin, published):
    summary = summarise(
        run_of(
            ("x", "buggy", "one", "UUU", ""),
            ("labelled", "buggy", "two", "USS", "", {"errors": ("Value", "Table", "Value")}),
            ("labelled", "buggy", "three", "UU?", "", {"errors": ("Value",)}),
            ("labelled", "correct", "four", "SSU", ""),
            ("ground_truth", "correct", "ref", "SSS", "", {"label_source": "gold"}),
            imported_from=origin,
            queries=[LabelledQuery(id="1", sql="two", correct=False)],
        )
    )
    critic = summary.critics[0]
    assert [counts(critic.catch), counts(critic.natural_catch)] == [(3, 3), (3, 5)]
    assert split(critic.natural_catch_by_error) == {"Table": (1, 3), "Value": (3, 5)}
    assert split(critic.false_positive_by_source) == {"dataset": (1, 3), "gold": (0, 3)}
    assert critic.labelled_accuracy == tallied_rate([(5, 8)])  # one question is one cluster
    assert (summary.published and summary.published.accuracy) == published


def test_a_case_is_summarised_as_if_it_were_alone():
    mine, other = ("x", "buggy", "one", "USU", "SSS"), ("x", "buggy", "one", "FUU", "UUU", {"testcase": "d"})
    both = run_of(mine, other)
    assert summarise(by_case(both)["c"]).critics == summarise(run_of(mine)).critics
    assert [summarise(part).complete for part in by_case(both).values()] == [True, False]
    assert not summarise(by_case(replace(both, finished=False))["c"]).complete
    assert summarise(both).critics[1].catch == tallied_rate([(3, 6)])  # one text is one cluster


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


def test_independent_observations_get_clopper_and_pearsons_interval():
    assert clustered_rate((n, n < 8) for n in range(10)).interval == pytest.approx((0.4439, 0.9748), abs=1e-4)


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

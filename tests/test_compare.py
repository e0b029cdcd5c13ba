"""The gates' judgement and their reports, on runs made in memory."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critique.analysis.permutation import sign_flip_test
from critique.analysis.regression import compare_runs
from critique.analysis.thresholds import check_thresholds
from critique.records import End, Thresholds
from critique.report.gate import gate_markdown
from critique.report.junit import render_junit

from frozen import World, run_of


def compare(before, after, allowed=0.05):
    return compare_runs(run_of("base", a=before), run_of("new", a=after), allowed, (), {})


def save(run):
    entries = (run.header, *run.items, *run.reviews, *[End()] * run.finished)
    Path(run.header.run_id).write_bytes("".join(f"{entry.model_dump_json()}\n" for entry in entries).encode())


@given(st.lists(st.integers(-3, 3), max_size=9))
def test_the_p_value_is_that_of_trying_every_sign(thirds):
    sums = [sum(signed) for signed in product(*((n, -n) for n in thirds))]
    expected = sum(total >= sum(thirds) for total in sums) / len(sums)
    assert sign_flip_test(Fraction(n, 3) for n in thirds).p == pytest.approx(expected)


@pytest.mark.parametrize(
    ("world", "least", "most"),
    [
        (World(critics=2, mutants=30, correct=20, catch=(0.5, 0.5), false_positive=(0.5, 0.5)), 0, 10),
        (World(mutants=30, correct=0, catch=(0.95, 0.95), repeats=(1, 10)), 0, 10),
        (World(catch=(0.9, 0.75)), 170, 200),
    ],
)
def test_false_alarms_and_power_in_200_simulated_runs(world, least, most):
    assert least <= world.failures(200) <= most


@pytest.mark.parametrize(
    ("kind", "before", "after", "outcome", "change", "smallest"),
    [
        ("mutants", "U" * 50, "U" * 50, "passed", 0, 0.1),
        ("mutants", "U" * 50, "S" * 4 + "U" * 46, "passed", -0.08, 0.1),
        ("mutants", "U" * 50, "S" * 5 + "U" * 45, "failed", -0.1, 0.1),
        ("mutants", "S" * 25 + "U" * 25, "U" * 50, "passed", 0.5, 0.1),
        ("mutants", "S" * 5 + "U" * 45, "U" * 5 + "S" * 13 + "U" * 32, "passed", -0.16, 0.18),
        ("mutants", "S" * 5 + "U" * 45, "U" * 5 + "S" * 14 + "U" * 31, "failed", -0.18, 0.18),
        ("natural", "U" * 10, "S" * 10, "failed", -1, 0.5),
        ("correct", "S" * 10, "U" * 10, "failed", 1, 0.5),
        ("correct", "U" * 5 + "S" * 5, "S" * 10, "passed", -0.5, 0.5),
        # Repeats of three items are still three items.
        ("mutants", ["U" * 9] * 3, ["S" * 9] * 3, "passed", -1, None),
        ("mutants", ["U"] * 30, ["USS"] * 30, "failed", -2 / 3, 1 / 6),
        ("mutants", ["UUU"] * 10, ["UUS"] * 10, "failed", -1 / 3, 1 / 3),
        ("mutants", "U" * 20, "?" + "U" * 19, "passed", 0, 5 / 19),
        ("mutants", "U" * 20, "?F" + "U" * 18, "incomplete", None, None),
        ("mutants", "?F" + "U" * 18, "U" * 20, "incomplete", None, None),
    ],
)
def test_one_rate(kind, before, after, outcome, change, smallest):
    gate = compare({kind: before}, {kind: after})
    (check,) = gate.checks
    assert (gate.outcome, check.change, check.smallest_change) == pytest.approx((outcome, change, smallest))
    assert ("TOO SMALL" in gate_markdown(gate)) == (outcome == "passed" and smallest is None)


def test_a_test_that_cannot_fail_takes_none_of_the_budget():
    gate = compare({"mutants": "U" * 9, "correct": "SSS"}, {"mutants": "SSSSSUUUU", "correct": "UUU"})
    assert [(check.outcome, check.p_value) for check in gate.checks] == [
        ("failed", 1 / 32),
        ("passed", 1 / 8),
    ]


def test_critics_that_turn_to_rejecting_all_five_references_fail():
    before, after = {"mutants": "US" * 10, "correct": "SSSSS"}, {"mutants": "UU" * 10, "correct": "UUUUU"}
    gate = compare_runs(run_of("base", a=before, b=before), run_of("new", a=after, b=after), 0.05, (), {})
    assert [check.outcome for check in gate.checks] == ["passed", "failed"] * 2


def test_answers_on_easy_items_do_not_cover_silence_on_hard_ones():
    before, after = ({"mutants": letters, "correct": "S" * 200} for letters in ("UUUUUUUUUU", "UUUUUU????"))
    assert [compare(before, after, allowed).outcome for allowed in (0.05, 0.4)] == ["incomplete", "passed"]
    assert compare({"mutants": "U"}, {"mutants": "?"}, allowed=1).outcome == "incomplete"


GOOD, BAD = {"mutants": "U" * 8}, {"mutants": "S" * 8}
BASE, SAME = run_of("base", a=GOOD, b=GOOD), run_of("new", a=GOOD, b=GOOD)
EDITED = [SAME.items[0].model_copy(update={"sql": "SELECT 0"}), *SAME.items[1:]]


@pytest.mark.parametrize(
    ("new", "options", "status", "said"),
    [
        (SAME, "", 0, "passed"),
        (run_of("new", a=GOOD, b=BAD), "", 1, "fell by 100.0 points"),
        (run_of("new", a=GOOD, b=BAD), "--critic a", 0, "passed"),
        (run_of("new", a=GOOD), "", 2, "no critic 'b'"),
        (run_of("new", a=GOOD, c=BAD), "--rename b=c --critic c", 1, "c (was b)"),
        (run_of("new", a=GOOD, b=GOOD, c=BAD), "", 0, "the base run lacks them: c"),
        (SAME, "--critic z", 2, "no critic 'z'"),
        (SAME, "--rename z=a", 2, "no critic 'z'"),
        (SAME, "--rename a", 2, "OLD=NEW"),
        (SAME, "-t z", 2, "no case 'z'"),
        (replace(SAME, items=EDITED), "", 2, "items do not match"),
        (run_of("new", a={"mutants": "U"}, b={"mutants": "U"}), "", 2, "7 are only in the base run"),
        (replace(SAME, finished=False), "", 3, "the new run did not finish"),
        (run_of("new", a=GOOD, b={"mutants": "UUUUUUU?"}), "", 3, "1 of 8 reviews have no verdict"),
        (run_of("new", a=GOOD, b={"mutants": "UUUUUUU?"}), "--max-unanswered 20%", 0, "may hide a change"),
        (run_of("elsewhere", a=GOOD), "", 2, "new"),
    ],
)
def test_the_status_and_both_files_agree(critique, new, options, status, said):
    save(BASE)
    save(new)
    assert critique(f"compare base new --junit ci/gate.xml --markdown gate.md {options}").status == status
    assert said in Path("gate.md").read_bytes().decode()
    suite = ElementTree.parse("ci/gate.xml").find("testsuite")
    assert (int(suite.get("failures")), int(suite.get("errors"))) == (status == 1, status > 1)


def test_a_folder_that_still_holds_the_base_run_says_so():
    gate = compare_runs(BASE, replace(SAME, parts=(BASE, SAME)), 0.05, (), {})
    assert any("compared with themselves" in warning for warning in gate.warnings)


def test_nothing_to_compare():
    assert "nothing to compare" in compare({"own": "SS"}, {"own": "SS"}).obstacles[0].reason


@pytest.mark.parametrize(
    "options",
    ["--junit base", "--junit new", "--junit x --markdown ./x", "--markdown .", "--markdown one/critique.md"],
)
def test_a_report_overwrites_no_run(critique, options):
    save(BASE)
    save(SAME)
    Path("one").mkdir()
    for name in ("run_record.json", "critique.md"):
        Path("one", name).write_bytes(b"kept")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert critique(f"compare base base {options}").status == 2
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_flipped_items_are_listed_and_model_text_stays_text():
    names, count = "abcdefghijklmnopqrst", 30
    base, new = (run_of(letter, **{name: {"mutants": letter * count} for name in names}) for letter in "US")
    reason = "]]><b>|\x00\x1b[2J\uffff\n# é" + "long " * 500
    new = replace(new, reviews=[review.model_copy(update={"reason": reason}) for review in new.reviews])
    gate = compare_runs(base, new, 0.05, (), {})
    failure = ElementTree.fromstring(render_junit(gate).encode()).find(".//failure").text
    line = r"left_join: a lost row. Rejected 1/1, now 0/1. Reason: ]]><b>|\x00\x1b[2J\uffff # é"
    assert failure.count(line) == count
    markdown = gate_markdown(gate)
    assert len(markdown) < 65_536
    assert r"\]\]\>\<b\>\|" in markdown
    assert "and 10 more items" in markdown


@pytest.mark.parametrize(
    ("answers", "catch", "false_positive", "outcome"),
    [
        ({"mutants": "U" * 9 + "S", "correct": "SSSU"}, 0.9, 0.25, "passed"),
        ({"mutants": "U" * 9 + "S", "correct": "SSSU"}, 0.91, None, "failed"),
        ({"mutants": "U" * 9 + "S", "correct": "SSSU"}, None, 0, "failed"),
        ({"mutants": "UU", "natural": "US"}, 0.9, None, "failed"),
        ({"natural": "UU"}, 0.9, None, "passed"),
        ({"mutants": "UUU?"}, 0, None, "incomplete"),
        ({"own": "UU", "correct": "SS"}, 0, 1, "incomplete"),
        ({"mutants": "UU"}, 0, 1, "incomplete"),
    ],
)
def test_thresholds(answers, catch, false_positive, outcome):
    limits = Thresholds(min_catch_rate=catch, max_false_positive_rate=false_positive, max_unanswered=0.05)
    assert check_thresholds(run_of("r", a=answers), limits, complete=True).outcome == outcome


def test_a_warning_about_several_critics_is_given_once():
    few = {"mutants": "UU"}
    gate = compare_runs(run_of("old", a=few, b=few), run_of("new", a=few, b=few), 0.05, (), {})
    (warning,) = (text for text in gate.warnings if "TOO SMALL" in text)
    assert "no change in the catch rate of a and b could fail" in warning


def test_a_gates_file_is_replaced_in_one_step(critique):
    save(BASE)
    Path("gate.xml").write_bytes(b"earlier")
    Path("being read").hardlink_to("gate.xml")
    assert critique("compare base base --junit gate.xml").status == 0
    assert Path("being read").read_bytes() == b"earlier"
    assert ElementTree.parse("gate.xml").getroot().get("failures") == "0"

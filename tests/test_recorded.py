"""Reading output trees of Critique Evals. The tree here is made up."""

import json
import shutil
from pathlib import Path

import pytest
from stored_runs import counts, refusal, summary, write

NO, YES = "UNSATISFACTORY\nReason: the sum is off.", "**Verdict:** satisfactory. No errors."
# The coder, its iteration, the critic, the original, the text shown, and the reply.
REVIEWS = [
    ("x", 0, "a", "select 1", "select 10", NO),
    ("x", 0, "b", "select 1", "select 10", YES),
    ("x", 1, "a", "select 2", "select 20", NO),
    ("x", 1, "b", "select 2", "select 2\r\n", YES),
    ("x", 2, "a", "select 3", "select 3", YES),
    ("x", 2, "b", "select 3", "select 3", NO),
    ("ground_truth", 0, "a", None, None, YES),
    ("ground_truth", 0, "b", None, None, NO),
]


def review(second, coder, iteration, critic, original, shown, reply, case="c", **more):
    folder = Path("results/tree", case, f"{coder}_coder_{critic}_critic", f"20260101_0000{second:02}")
    corrupted = coder != "ground_truth"
    record = {
        "testcase": case, "coder_provider": coder, "critic_provider": critic, "coder_model": coder,
        "critic_model": f"{critic}-1", "wall_time_seconds": 1.5, "error": None, "coder_run": iteration,
        "critic_run": 0, "corrupted": corrupted, "corruption_type": "random" if corrupted else None,
        "corruption_seed": 7 if corrupted else None, "critic": {"tokens_in": 9, "error": None},
    } | more  # fmt: skip
    files = {"original_code.sql": original, "generated_code.sql": shown, "critique.md": reply}
    folder.mkdir(parents=True)
    for name, text in (files | {"run_record.json": json.dumps(record)}).items():
        if text is not None:
            (folder / name).write_bytes(text.encode())
    return folder


def tree(case="c"):
    folders = [review(second, *row, case=case) for second, row in enumerate(REVIEWS)]
    listing = [{"coder_provider": coder, "critic_provider": critic} for coder, _, critic, *_ in REVIEWS]
    Path("results/tree", case, "summary.json").write_bytes(json.dumps(listing).encode())
    return folders


def test_rates_as_labelled_and_where_the_sql_changed():
    tree()
    found = summary("results/tree")
    recorded = found.recorded
    assert [counts(row.as_labelled) for row in recorded.pairs] == [(2, 3), (1, 3)]
    assert [counts(row.catch) for row in recorded.cases] == [(2, 2), (0, 1)]
    assert [row.catch for row in found.critics] == [row.catch for row in recorded.critics]
    assert [counts(critic.false_positive) for critic in found.critics] == [(0, 1), (1, 1)]
    assert (recorded.labelled_corrupted, recorded.unchanged, recorded.unverifiable) == (6, 3, 0)
    assert (found.items_by_source["witness"], found.items_by_source["unproven"]) == (0, 2)
    assert (found.seed, found.corruption_type, found.complete) == (7, "random", True)
    assert (found.coders[0].similarity.pairs, found.coders[0].similarity.mean) == (3, 0.875)


def test_critics_are_paired_only_on_the_same_text():
    tree()
    found = summary("results/tree")
    assert ([row.iteration for row in found.recorded.different_sql], found.recorded.compared_queries) == (
        [1],
        3,
    )
    assert [counts(row.disagree) for row in found.disagreement] == [(2, 2), (1, 1)]


def test_every_way_to_name_a_tree_agrees_and_writes_nothing():
    tree("c"), tree("d")
    shutil.copytree("results/tree/c", ".copy")
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
    whole = summary("results/tree")
    assert whole == summary("results") == summary("results/tree/d/summary.json", "results/tree/c", ".copy")
    assert (whole.reviews, summary("results/tree/d").reviews) == (16, 8)
    assert before == {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("name", "as_labelled", "catch", "complete"),
    [
        ("original_code.sql", (2, 3), (1, 1), True),
        ("generated_code.sql", (2, 3), (1, 1), True),
        ("critique.md", (1, 2), (1, 1), False),
        ("run_record.json", (1, 2), (1, 1), False),
        ("", (1, 2), (1, 1), False),  # the whole folder, which summary.json still lists
    ],
)
def test_a_missing_file_is_counted_and_never_guessed(name, as_labelled, catch, complete):
    path = tree()[0] / name
    path.unlink() if name else shutil.rmtree(path)
    found = summary("results")
    critic, missing = found.critics[0], found.recorded.missing_files
    assert (counts(found.recorded.critics[0].as_labelled), counts(critic.catch)) == (as_labelled, catch)
    assert (counts(critic.reject_own["unchecked"]), found.complete) == ((0, 1), complete)
    assert missing[name or "run_record.json"] == 1 + 2 * (name == "generated_code.sql")


def test_failed_calls_enter_no_rate():
    review(0, "x", 0, "a", "select 1", "select 10", NO, error="overloaded\ntry later")
    review(1, "x", 1, "a", "select 2", "select 20", "There is an error.")
    review(2, "x", 2, "a", "", "", NO)
    found = summary("results")
    (critic,) = found.critics
    assert (critic.failed, critic.unparsed, critic.catch.total, critic.reject_own) == (1, 1, 0, {})
    assert (found.coders[0].failed, found.recorded.unverifiable, found.complete) == (1, 1, False)
    assert "overloaded" in [problem.error for problem in found.problems]


def test_several_runs_in_one_folder_do_not_collide():
    review(0, "x", 0, "a", "select 1", "select 10", NO)
    review(1, "x", 0, "a", "select 1", "select 10", YES)
    review(2, "x", 0, "a", "select 2", "select 20", NO, critic_model="a-2", corruption_seed=8)
    found = summary("results")
    assert {c.critic: counts(c.catch) for c in found.critics} == {"a:a-1": (1, 2), "a:a-2": (1, 1)}
    assert (found.coders[0].queries, counts(found.critics[0].flip), found.seed) == (2, (1, 1), None)


def test_trees_that_cannot_be_read():
    record = tree()[0] / "run_record.json"
    assert "one is Critique Evals' output" in refusal("results", write(1))
    shutil.copytree("results/tree", "results/other")
    assert refusal("results").startswith("results holds several output folders")
    record.write_bytes(record.read_bytes()[:40])
    assert refusal("results/tree").startswith(f"{record.as_posix()} is damaged: Invalid JSON")

"""Critics whose behaviour is known get exactly the figures that it earns."""

import csv
import io
import json
from pathlib import Path

import pytest

from scripts import counts
from styled import error, in_style

CASE = "gt_delay_buckets"
# A deletion, a replacement and an insertion. With the twin and the reference, two items are correct.
RUN = f"-t {CASE} --coder gpt --twins --corrupt each,drop_filter,wrong_number,flip_order"
ELSEWHERE = "COUNT(*) AS task_count"


def hits(rate):
    return rate["hits"], rate["total"]


def first_difference(sql, reference):
    """The word at which a mutant leaves the reference, found without the run's record of the edit."""
    words = zip(sql.split(), [*reference.split(), None], strict=False)
    number = next(n for n, (mine, right) in enumerate(words) if mine != right)
    return " ".join(sql.split()[number - 1 : number + 1])


@pytest.fixture
def reference(suite):
    return suite.case(CASE).reference.strip()


@pytest.fixture
def run_with(critique, server, reference):
    """Each critic is a function of the call, and of whether its query is correct."""

    def run(options, **critics):
        def script(call):
            if call.query is None:
                return f"```sql\n{reference}\n```"
            return critics[call.body["model"]](call, call.query.strip() == reference)

        server.script = script
        return critique(f"{RUN} {options} " + " ".join(f"--critic gpt:{name}" for name in critics))

    return run


def by_critic(summary, field):
    return {row["critic"].removeprefix("gpt:"): row for row in summary[field]}


def test_localisation_and_scores(critique, run_with, reference):
    def points(call, good):
        return in_style(call, good, "" if good else first_difference(call.query, reference).lower())

    outcome = run_with(
        "--style errors",
        points=points,
        elsewhere=lambda call, good: in_style(call, good, ELSEWHERE),
        everything=lambda call, good: in_style(call, good, call.query),
        invents=lambda call, good: in_style(call, good, "LEFT JOIN workers"),
        nags=lambda call, good: json.dumps({"errors": [error(ELSEWHERE, 0.5), error("bucket", 0.5)]}),
        backwards=lambda call, good: in_style(call, not good, ELSEWHERE),
    )
    summary = outcome.summary
    assert {
        name: (
            hits(row["located"]),
            [row[count] for count in ("elsewhere", "too_wide", "not_found")],
            hits(row["errors_on_correct"]),
            row["errors_per_correct"],
        )
        for name, row in by_critic(summary, "localisation").items()
    } == {
        "points": ((3, 3), [0, 0, 0], (0, 2), 0),
        "elsewhere": ((0, 3), [3, 0, 0], (0, 2), 0),
        "everything": ((0, 3), [0, 3, 0], (0, 2), 0),
        "invents": ((0, 3), [0, 0, 3], (0, 2), 0),
        "nags": ((0, 0), [0, 0, 0], (2, 2), 2),
        "backwards": ((0, 0), [0, 0, 0], (2, 2), 1),
    }
    scores = {
        name: [row[figure] and row[figure]["value"] for figure in ("auroc", "rank_correlation")]
        for name, row in by_critic(summary, "separation").items()
    }
    assert [scores[name] for name in ("points", "nags", "backwards")] == [[1, -1], [0.5, None], [0, 1]]
    assert (summary["repairs"], summary["published_repairs"], summary["revisions"]) == ([], None, [])
    assert "Right for the right reason" in outcome.out
    assert "Repair" not in outcome.out
    assert json.loads(critique("report output --format json").out) == summary
    rows = csv.DictReader(io.StringIO(critique("report output --format csv").out))
    figures = {(row["critic"], row["measure"]): row["value"] for row in rows}
    assert [figures["gpt:points", measure] for measure in ("located", "auroc")] == ["1.0", "1.0"]


def changes(row):
    return [row[name]["hits"] for name in ("improved", "unchanged", "degraded")], row["unusable"]


def test_repairs_and_rubric_shift(critique, server, run_with, reference):
    def refines(write, names=lambda good: ["right rows"]):
        return lambda call, good: in_style(call, good, refined=write(call.query), dimensions=names(good))

    critics = {
        "repairs": refines(
            lambda sql: f"```sql\n{reference.replace('<= 10', '< 11')};\n```",
            lambda good: ["Right rows", "Sort order" if good else "bucket_order"],
        ),
        "breaks": refines(lambda sql: sql.replace("TRUE", "FALSE")),
        "crashes": refines(lambda sql: sql.replace("TASKS", "TASK")),
        "restyles": refines(lambda sql: "-- tidied\n" + " ".join(sql.split())),
        "leaves": refines(lambda sql: ""),
        "chats": refines(lambda sql: "No change is needed."),
        "gambles": refines(lambda sql: "SELECT RANDOM() FROM TASKS"),
    }
    outcome = run_with("--style rubric", **critics)
    summary = outcome.summary
    repairs = by_critic(summary, "repairs")
    assert {name: (changes(row["mutants"]), changes(row["correct"])) for name, row in repairs.items()} == {
        "repairs": (([3, 0, 0], 0), ([0, 2, 0], 0)),
        "breaks": (([0, 3, 0], 0), ([0, 0, 2], 0)),
        "crashes": (([0, 0, 3], 0), ([0, 0, 2], 0)),
        "restyles": (([0, 3, 0], 0), ([0, 2, 0], 0)),
        "leaves": (([0, 3, 0], 0), ([0, 2, 0], 0)),
        "chats": (([0, 0, 0], 3), ([0, 0, 0], 2)),
        "gambles": (([0, 0, 0], 0), ([0, 0, 0], 0)),
    }
    assert [hits(row["non_degradation"]) for row in repairs.values()][:3] == [(5, 5), (3, 5), (0, 5)]
    assert (repairs["gambles"]["unchecked"], repairs["gambles"]["non_degradation"]["rate"]) == (5, None)
    assert [hits(repairs[name]["dimensions"]["improved"]) for name in ("repairs", "leaves")] == [
        (6, 10),
        (0, 0),
    ]
    shifts = {name: row["twins"] for name, row in by_critic(summary, "rubric_shift").items()}
    assert [(shifts[name]["value"], shifts[name]["pairs"]) for name in ("repairs", "leaves")] == [
        (pytest.approx(2 / 5), 3),
        (0, 3),
    ]
    assert "73.17% improved" in " ".join(outcome.out.split())
    assert json.loads(critique("report output --format json").out) == summary

    # As if killed with every review paid for, and only two repairs done.
    (journal,) = Path("output/_runs").glob("*.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    lost = [line for line in lines if line.startswith((b'{"type":"repair"', b'{"type":"end"'))][2:]
    journal.write_bytes(b"".join(line for line in lines if line not in lost))
    cut = json.loads(critique("report output --format json").out)
    assert (cut["complete"], sum(row["unfinished"] for row in cut["repairs"])) == (False, 33)
    server.calls.clear()
    resumed = run_with("--style rubric --resume", **critics)
    assert (resumed.status, server.calls, counts(resumed.summary)) == (0, [], counts(summary))


def test_an_original_with_its_own_mistake_is_left_out(critique, server, reference):
    mistaken = reference.replace("<= 60", "<= 90")
    server.script = lambda call: in_style(call, False, refined=reference) if call.query else mistaken
    summary = critique(f"{RUN} --critic gpt --style rubric --revise 1").summary
    (repairs,), (revisions,) = summary["repairs"], summary["revisions"]
    assert (repairs["left_out"], hits(repairs["improved"])) == (4, (0, 1))
    assert (revisions["left_out"], revisions["got_out"]["rate"], revisions["cost"]) == (3, None, 0)
    assert summary["separation"] == summary["rubric_shift"] == []

"""Styles on SQL, from the command line to the records."""

import json
from pathlib import Path

from styled import in_style

RUN = "-t gt_weekly_success --coder rewrite --corrupt date"
STYLES = ("reasoned", "errors", "rubric", "scores", "grade")


def header():
    return json.loads(
        max(Path("output/_runs").glob("*.jsonl"), key=lambda p: p.stat().st_mtime_ns)
        .read_bytes()
        .splitlines()[0]
    )


def test_a_style_is_recorded_and_kept_by_from(critique, server, weekly):
    server.script = lambda call: in_style(call, call.query in (None, weekly.reference), refined="SELECT 1")
    first = critique(f"{RUN} --critic claude --critic gpt --critic lint --style rubric --threshold 3")
    assert first.status == 0, first.err
    assert [(c["catch"]["hits"], c["false_positive"]["hits"]) for c in first.summary["critics"][:2]] == [
        (1, 0)
    ] * 2

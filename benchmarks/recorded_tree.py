"""Check `critique report` against what is known of one recorded run of Critique Evals.

Usage: recorded_tree.py recorded-runs.tar.gz

The archive holds `results/output_17_apr_bench_2_random` of github.com/rbalamohan/critique-evals
(Apache-2.0). The answers were counted from its files, or are in its published table. Exits 1 if one differs.
"""

import json
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import critique, heading, row

PAIRS = [("claude", "claude"), ("claude", "gpt"), ("gpt", "claude"), ("gpt", "gpt")]
CASE = "gt_failure_breakdown"


def answers(root: Path) -> Iterator[tuple[str, object, object]]:
    """Each figure's name, its known value, and the report's."""
    whole, case = (
        json.loads(critique("report", path, "--format", "json").out)
        for path in (root, *root.glob(f"*/{CASE}"))
    )
    recorded = whole["recorded"]
    rows_of_case = [line for line in recorded["cases"] if line["testcase"] == CASE]
    yield "Reviews", 410, whole["reviews"]
    yield "Marked as corrupted", 400, recorded["labelled_corrupted"]
    yield "Of which unchanged", 272, recorded["unchanged"]
    yield "Ground truth rejected", "0/5 0/5", " ".join(count(c["false_positive"]) for c in whole["critics"])
    yield "Rejected, as labelled", "40/100 34/100 35/100 28/100", by_pair(recorded["pairs"], "as_labelled")
    yield "Rejected, where the SQL changed", "38/39 33/33 26/27 27/29", by_pair(whole["pairs"], "catch")
    yield f"{CASE}, from its folder", "8/8 7/7 4/5 4/6", by_pair(case["pairs"], "catch")
    yield f"{CASE}, from the root", "8/8 7/7 4/5 4/6", by_pair(rows_of_case, "catch")
    yield f"{CASE}, similarity", "95% 43%", " ".join(f"{c['similarity']['mean']:.0%}" for c in case["coders"])
    yield "Shown different SQL", "84/200", f"{len(recorded['different_sql'])}/{recorded['compared_queries']}"
    yield "Proven bugs", 0, whole["items_by_source"]["witness"]


def by_pair(lines: list[Any], figure: str) -> str:
    rates = {(line["coder"], line["critic"]): line[figure] for line in lines}
    return " ".join(count(rates[pair]) for pair in PAIRS)


def count(rate: dict[str, int]) -> str:
    return f"{rate['hits']}/{rate['total']}"


def modified(root: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in (root, *root.rglob("*"))}


def main(archive: str) -> int:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar:
        root = Path(folder)
        tar.extractall(root, filter="data")
        before = modified(root)
        found = [*answers(root), ("Files written", 0, len(modified(root).items() ^ before.items()))]
    heading("Figure", "Known", "Reported", "Agree")
    for name, known, reported in found:
        row(name, known, reported, "yes" if known == reported else "NO")
    return any(known != reported for _, known, reported in found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""How many real coder queries each mode can corrupt, and whether the proofs stand up.

    .venv/bin/python benchmarks/corruption_coverage.py QUERIES.jsonl [SEED]

Each witness is replayed by tests/replay.py, which shares no code with the product.
"""

import json
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from replay import replays, untouched_outside

# The mode, and a word that a query must contain to be counted.
ROWS = (("random", ""), ("date", ""), ("join", "EXECUTOR_ID"), ("group", ""), ("all", ""))


def measure(queries: str, seed: str, mode: str, word: str) -> list[int]:
    command = [
        sys.executable,
        "-m",
        "critique",
        "corrupt",
        queries,
        "--corrupt",
        mode,
        "--seed",
        seed,
        "--json",
    ]
    lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    counted = [line for line in lines if word in line["original"].upper()]
    mutants = [(line["original"], line["mutant"], line["corruption"]) for line in counted if line["mutant"]]
    return [
        len(counted),
        len(mutants),
        sum(corruption["effect"] == "wrong_result" for *_, corruption in mutants),
        sum(replays(*mutant) for mutant in mutants),
        sum(untouched_outside(a, b, corruption["edits"]) for a, b, corruption in mutants),
    ]


def main(queries: str, seed: str = "42") -> None:
    print(
        "| `--corrupt` | Queries | Mutants | `wrong_result` | Witness replays | Untouched outside the edits |"
    )
    print("|---|---|---|---|---|---|")
    for mode, word in ROWS:
        label = f"`{mode}`" + (f" (queries that use {word})" if word else "")
        print("|", " | ".join(map(str, [label, *measure(queries, seed, mode, word)])), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

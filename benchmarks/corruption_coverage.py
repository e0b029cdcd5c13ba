"""How many real coder queries each mode can corrupt, and whether the proofs stand up.

    .venv/bin/python benchmarks/corruption_coverage.py QUERIES.jsonl [SEED]

Each witness is replayed by tests/replay.py, which shares no code with the product.
"""

import sys

from harness import critique, heading, row
from replay import replays, untouched_outside

# The mode, and a word that a query must contain to be counted.
ROWS = (("random", ""), ("date", ""), ("join", "EXECUTOR_ID"), ("group", ""), ("all", ""), ("any", ""))


def main(queries: str, seed: str = "42") -> None:
    heading(
        "`--corrupt`",
        "Queries",
        "Mutants",
        "`wrong_result`",
        "Witness replays",
        "Untouched outside the edits",
    )
    for mode, word in ROWS:
        lines = critique("corrupt", queries, "--corrupt", mode, "--seed", seed, "--json").lines
        counted = [line for line in lines if word in line["original"].upper()]
        mutants = [
            (line["original"], line["mutant"], line["corruption"]) for line in counted if line["mutant"]
        ]
        row(
            f"`{mode}`" + (f" (queries that use {word})" if word else ""),
            len(counted),
            len(mutants),
            sum(corruption["effect"] == "wrong_result" for *_, corruption in mutants),
            sum(replays(*mutant) for mutant in mutants),
            sum(untouched_outside(a, b, corruption["edits"]) for a, b, corruption in mutants),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How long a table of 200,000 rows takes to read in each format, with its ids, grades and scores."""

import json
import random
import tempfile
import time
from pathlib import Path

from harness import heading, row

# isort: split
from critique.tables import read_table, write_sheet

ROWS = 200_000
COLUMNS = ("id", "output", "human", "judge", "score")


def main(folder: Path) -> None:
    draw, grades = random.Random(1), ("Correct", "Partly correct", "Incorrect")
    rows = [
        (f"q{i}", f'Answer {i}, with "quotes"\nand a second line.', *draw.choices(grades, k=2), draw.random())
        for i in range(ROWS)
    ]
    objects = [dict(zip(COLUMNS, cells, strict=True)) for cells in rows]
    write_sheet(folder / "t.csv", COLUMNS, rows)
    write_sheet(folder / "t.xlsx", COLUMNS, rows)
    european = (folder / "t.csv").read_text("utf-8-sig").replace(",", ";").replace(".", ",")
    (folder / "eu.csv").write_text(european, "utf-16")
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, objects)), "utf-8")
    (folder / "t.json").write_text(json.dumps(objects), "utf-8")
    heading("File", "CPU time")
    for label, name in {
        "CSV": "t.csv",
        "CSV with semicolons and decimal commas, in UTF-16": "eu.csv",
        "JSON Lines": "t.jsonl",
        "JSON array": "t.json",
        "xlsx": "t.xlsx",
    }.items():
        started = time.process_time()
        table = read_table(folder / name, COLUMNS)
        ids, _, _, scores = table.by_id(), table.texts("human"), table.texts("judge"), table.numbers("score")
        seconds = time.process_time() - started
        assert len(ids) == ROWS
        assert all(abs(score - cells[-1]) < 1e-12 for score, cells in zip(scores, rows, strict=True))
        row(label, f"{seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

"""Read the runs that a user names: journals, output folders, and cases' folders."""

from collections.abc import Sequence
from pathlib import Path

from critique.analysis.summarise import summarise
from critique.analysis.summary import Summary
from critique.errors import InputError
from critique.records import Run
from critique.run.journal import read_journal


def load_runs(paths: Sequence[Path]) -> Run:
    """The runs at these paths, pooled into one."""
    journals = [
        j for path in paths for j in (sorted(path.glob("_runs/*.jsonl")) if path.is_dir() else [path])
    ]
    if len(journals) != 1 or not journals[0].is_file():
        raise InputError(f"{', '.join(map(str, paths))}: expected one run's journal")
    return read_journal(journals[0])


def load_summary(paths: Sequence[Path]) -> Summary:
    """The summary of the runs at these paths, rebuilt with no model call."""
    return summarise(load_runs(paths))

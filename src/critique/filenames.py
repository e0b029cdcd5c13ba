"""The names in an output folder. Critique Evals has the same for a summary and for a review's files."""

JOURNALS = "_runs"
SUMMARY = "summary.json"
PAGE = "report.html"
JUDGE_JOURNAL = ".journal"
"""The suffix of each, in a folder beside the output of `judge`."""

RECORD = "run_record.json"
REPLY = "critique.md"
SHOWN = "generated_code.sql"
ORIGINAL = "original_code.sql"

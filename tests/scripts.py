"""Scripted coders and critics for the loopback server."""

import itertools
import zlib


class Script:
    """Coders answer with the reference under a comment of their own, and `critic` judges."""

    def __init__(self, reference, critic):
        self.written = {reference}
        self._reference = reference
        self._critic = critic
        self._numbers = {"claude": itertools.count(), "gpt": itertools.count()}

    def __call__(self, call):
        if call.query is not None:
            return self._critic(call, call.query in self.written)
        sql = f"-- draft {call.provider.upper()[0]}{next(self._numbers[call.provider])}\n{self._reference}"
        self.written.add(sql)
        return f"Here you go:\n```sql\n{sql}\n```\nAnything else?"


def perfect(call, correct):
    return "SATISFACTORY\nReason: no errors." if correct else "UNSATISFACTORY\nReason: it is wrong."


def rubber_stamp(call, correct):
    return "SATISFACTORY\nReason: looks fine."


def by_text(reference):
    """Replies that depend on the prompt alone, so that two runs can be compared count for count."""

    def script(call):
        if call.query is None:
            return f"```sql\n-- by {call.provider}\n{reference}\n```"
        return "UNSATISFACTORY" if zlib.crc32(f"{call.provider}{call.query}".encode()) % 3 else "SATISFACTORY"

    return script


def counts(summary):
    """All of a summary that does not depend on when, or in how many pieces, the run was made."""
    if isinstance(summary, dict):
        passing = (
            "run_id",
            "started",
            "runs",
            "latency",
            "cost",
            "cost_per_catch",
            "cost_per_fix",
            "retries",
        )
        return {key: counts(value) for key, value in summary.items() if key not in passing}
    return [counts(value) for value in summary] if isinstance(summary, list) else summary

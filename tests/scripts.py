"""Scripted coders and critics for the loopback server."""

import itertools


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

"""A rewrite rule: where it applies, what it may not be used on, and which edits one use of it makes."""

import random
import re
from dataclasses import dataclass
from functools import lru_cache

from critique.records import Edit
from critique.rewrite.guards import depends_on_row_order
from critique.sql.changes import Rule, overlap
from critique.sql.source import Source

# What shows that "case" or "exists" in a sentence is the SQL keyword.
_BEFORE = r"(?:`|\b(?:uses?|using|with|without|no|avoid|prefer|via)\s+(?:an?\s+|the\s+)?(?:not\s+)?)"
_AFTER = r"\s+(?:clause|condition|expression|function|keyword|list|operator|statement|when)"


@dataclass(frozen=True)
class Rewrite(Rule):
    """Its changes with the same description are one habit, such as writing NVL rather than IFNULL."""

    form: tuple[str, ...]
    """The words with which a task would ask for, or forbid, what the rule writes or removes."""
    once: bool = False
    """It is made in one place, and not as a habit everywhere."""
    replans: bool = False
    """It may change the order in which the engine meets the rows."""

    def is_ruled_out_by(self, instructions: str) -> bool:
        return any(mentions(instructions, word) for word in self.form)

    def edits(self, source: Source, rng: random.Random) -> list[Edit]:
        """A habit applies everywhere or nowhere: GROUP BY has to repeat the SELECT's spelling."""
        if self.replans and depends_on_row_order(source):
            return []
        changes = [change for node in self.nodes(source) for change in self.propose(source, node)]
        if not changes:
            return []
        chosen = rng.choice(changes)
        alike = [chosen] if self.once else [c for c in changes if c.description == chosen.description]
        edits = [edit for change in alike for edit in change.edits]
        return [] if overlap(edits) else edits


@lru_cache(maxsize=1024)
def mentions(text: str, word: str) -> bool:
    """A word in capitals is also plain English, and counts only where it reads as SQL.

    >>> [mentions(text, "CASE") for text in ("Use a case for it", "one CASE", "in any letter case")]
    [True, True, False]
    >>> mentions("No CTEs, please.", "cte"), mentions("as expected", "cte")
    (True, False)
    """
    spelt = re.escape(word).replace(r"\ ", r"[\s-]+")
    if word.isupper():
        return bool(re.search(rf"\b{spelt}\b|(?i:{_BEFORE}{spelt}\b|\b{spelt}{_AFTER})", text))
    return bool(re.search(rf"\b{spelt}" if word[0].isalpha() else spelt, text, re.IGNORECASE))

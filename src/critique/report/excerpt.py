"""Some of a report's tables, each with what the report says about it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from critique.errors import InputError
from critique.report.document import Block, Section, Sentence, Table, by_title


def excerpt(document: Sequence[Block], names: Collection[str]) -> list[Block]:
    """The heading stays, since its warnings are about every table. With no names, all of it does."""
    if not names:
        return list(document)
    present = [block.name for block in document if isinstance(block, Table)]
    if absent := [name for name in names if name not in present]:
        raise InputError(f"this report has no table '{absent[0]}', only {', '.join(present)}")
    (_, heading), *sections = by_title(document)
    return [*heading, *(block for title, blocks in sections for block in _chosen([title, *blocks], names))]


def _chosen(section: Sequence[Block], names: Collection[str]) -> Section:
    """A sentence goes with the table before it, but a warning is about its whole section."""
    if not any(isinstance(block, Table) and block.name in names for block in section):
        return
    wanted = True
    for block in section:
        if isinstance(block, Table):
            wanted = block.name in names
            block = replace(block, most_rows=None)
        if wanted or (isinstance(block, Sentence) and block.tone in ("warning", "bad")):
            yield block

"""Cut a document into titled parts, and choose those that a page shows unfolded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from critique.report.charts import Chart
from critique.report.document import Block, Document, Table, Title, by_title
from critique.report.sections.parts import blank


@dataclass(frozen=True)
class Part:
    title: str
    note: str = ""
    blocks: Sequence[Block] = ()
    charts: Sequence[Chart] = ()

    @property
    def name(self) -> str:
        """That of its first table, or else its title."""
        return next((block.name for block in self.blocks if isinstance(block, Table)), self.title)


@dataclass(frozen=True)
class Topic:
    """A place on the page. The first of the parts it `names` that a document has goes there."""

    names: Sequence[str]
    charts: Sequence[str] = ()


def parts(document: Document, apart: Sequence[str] = ()) -> list[Part]:
    """A part starts at each title, and at each table named in `apart`. Blocks before those have no title."""
    titled: list[Block] = []
    for block in document:
        if isinstance(block, Table) and block.name in apart:
            titled += [Title(block.caption), replace(block, caption="")]
        else:
            titled.append(block)
    return [
        Part(title.text, title.note, blocks) for title, blocks in by_title(titled) if title.text or blocks
    ]


def arranged(
    given: Iterable[Part], topics: Iterable[Topic], charts: Iterable[Chart]
) -> tuple[list[Part], list[Part]]:
    """The topics' parts, each headed by its chart, and then all the others. No chart or part is lost."""
    rest, spare, chosen = list(given), list(charts), []
    for topic in topics:
        part = next((part for name in topic.names for part in rest if name in (part.name, part.title)), None)
        drawn = [chart for chart in spare if chart.name in topic.charts]
        rest, spare = [each for each in rest if each is not part], [c for c in spare if c not in drawn]
        if drawn:
            note = f"{part.title}: {part.note}" if part and part.note else ""
            chosen.append(Part(drawn[0].title, note, part.blocks if part else (), drawn))
        elif part and not blank(part.blocks):
            chosen.append(part)
        elif part:
            rest.append(part)
    return [*chosen, *(Part(chart.title, charts=[chart]) for chart in spare)], rest

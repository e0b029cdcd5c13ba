"""Write each entry down as it arrives, and the summaries at the end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from critique.analysis.summarise import by_case, summarise
from critique.analysis.summary import Summary
from critique.errors import OutputError
from critique.records import Entry, Header, Item, Review
from critique.run.journal import Journal, read_journal
from critique.run.tree import OutputTree


class Recorder:
    def __init__(self, root: Path, header: Header) -> None:
        self._root = root
        self._tree = OutputTree(root, header)
        self._tree.prepare()
        self._items: dict[str, Item] = {}
        with self._writing():
            self._journal = Journal(self._tree.journal_path)

    def record(self, entry: Entry) -> None:
        with self._writing():
            self._journal.append(entry)
            if isinstance(entry, Item):
                self._items[entry.id] = entry
            elif isinstance(entry, Review):
                self._tree.write_review(self._items[entry.item_id], entry)

    def finish(self) -> Summary:
        """Summarise the journal as it is on disk, which shows that it holds all that a summary needs."""
        with self._writing():
            self._journal.close()
            run = read_journal(self._journal.path)
            summary = summarise(run)
            cases = by_case(run)
            for name, part in cases.items():
                self._tree.write_summary(summarise(part) if len(cases) > 1 else summary, name)
            self._tree.write_summary(summary)
        return summary

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"cannot write to {error.filename or self._root}: {error.strerror}") from error

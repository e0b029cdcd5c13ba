"""A run's notices, progress bar and debug lines, all on stderr."""

from pathlib import Path
from typing import Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from critique.records import End, Entry, Header, Item, Query, Review, Shortfall
from critique.report.text import console, plain

_MOST_WARNINGS = 5


class Reporter:
    def __init__(self, output_root: Path, debug: bool) -> None:
        self._output_root = output_root
        self._debug = debug
        self._console = console(stderr=True)
        self._header: Header | None = None
        self._previous: Entry | None = None
        self._total = 0
        self._warnings: set[str] = set()
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self._console,
            redirect_stdout=False,
        )
        self._queries = self._progress.add_task("queries")
        self._reviews = self._progress.add_task("reviews")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._header:
            self._progress.stop()
            if error_type is KeyboardInterrupt:
                self.notice(f"Interrupted. The replies so far, and their summary, are in {self._output_root}")

    def notice(self, text: str) -> None:
        self._console.print(plain(text), soft_wrap=True)

    def entry(self, entry: Entry) -> None:
        if isinstance(entry, Header):
            self._start(entry)
        elif isinstance(entry, Query):
            self._progress.advance(self._queries)
        elif isinstance(entry, Review):
            self._progress.advance(self._reviews)
        if self._header and (surplus := _unplanned_items(self._header, entry, self._previous)):
            self._total += surplus * self._header.reviews_per_item
            self._progress.update(self._reviews, total=self._total)
        if isinstance(entry, End):  # the plan is only a guide to items that come from several runs
            self._progress.update(self._reviews, total=self._progress.tasks[self._reviews].completed)
        self._previous = entry
        copied = isinstance(entry, Query) and self._header and self._header.items_from
        if isinstance(entry, Query | Review) and entry.reply.failure and not copied:
            self._warn(f"{entry.coder if isinstance(entry, Query) else entry.critic}: {entry.error}")
        if self._debug and (text := _describe(entry)):
            self.notice(text)

    def _warn(self, warning: str) -> None:
        """Show the first few causes as they happen, so that a doomed run can be stopped."""
        if warning not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.add(warning)
            self.notice(f"A call failed. {warning}")

    def _start(self, header: Header) -> None:
        self._header = header
        if header.items_from:
            self.notice(f"Items: those of run {header.items_from}")
        coders = () if header.items_from else header.coders
        for role, participants in (("Coders", coders), ("Critics", header.critics)):
            if names := ", ".join(f"{p.name} ({p.model or 'baseline'})" for p in participants):
                self.notice(f"{role}: {names}")
        self._total = header.planned_items() * header.reviews_per_item
        self._progress.reset(
            self._queries, total=header.planned_queries, visible=bool(coders and header.planned_queries)
        )
        self._progress.reset(self._reviews, total=self._total)
        self._progress.start()


def _unplanned_items(header: Header, entry: Entry, previous: Entry | None) -> int:
    """How many more items the entry shows there to be. The plan gives each query one mutant."""
    match entry:
        case Query(sql=None):
            return -1 - header.twins
        case Item(skipped=str()):
            return -header.twins
        case Item() if entry.corruption and isinstance(previous, Item):  # a query's items arrive together
            return all(
                getattr(entry, key) == getattr(previous, key) for key in ("testcase", "coder", "iteration")
            )
        case Shortfall():
            return entry.found - header.rewrites
        case _:
            return 0


def _describe(entry: Entry) -> str | None:
    match entry:
        case Header():
            prompts = ((p.name, p.prompt) for p in (*entry.coders, *entry.critics) if p.prompt)
            return "\n".join(
                f"--- prompt of {name}\n" + "\n\n".join(prompt.values()) for name, prompt in prompts
            )
        case Query():
            outcome = entry.error or "wrote a query"
            return f"--- {entry.testcase}, {entry.coder} #{entry.iteration}: {outcome}\n{entry.reply.text}"
        case Item():
            note = entry.corruption.description if entry.corruption else entry.skipped or "not corrupted"
            note += " (a twin)" * entry.twin
            return f"--- item {entry.id} of {entry.coder} #{entry.iteration}: {note}\n{entry.sql}"
        case Review():
            outcome = entry.verdict or entry.error or ""
            return (
                f"--- {entry.critic} #{entry.repeat} on item {entry.item_id}: {outcome}\n{entry.reply.text}"
            )
        case _:
            return None

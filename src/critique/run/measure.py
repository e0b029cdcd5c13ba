"""A whole run, from settings to summary."""

import asyncio
import platform
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version

from critique.analysis.summary import Summary
from critique.cases import Suite
from critique.corrupt.recipe import Recipe, recipe_for
from critique.errors import InputError
from critique.oracle.sandbox import Sandbox
from critique.records import Case, Entry, Header, StoredCase
from critique.run.cast import Cast
from critique.run.preflight import check_cases
from critique.run.recorder import Recorder
from critique.run.schedule import Schedule
from critique.run.settings import MAX_REVIEWS, Settings
from critique.textfile import user_path
from critique.version import __version__

_LIBRARIES = ("sqlglot", "duckdb", "anthropic", "openai")


def measure(settings: Settings) -> Summary:
    """Run the coders and the critics, write the output folder, and return the run's summary.

    Raises InputError, before any model is called, if the settings cannot be used. Failed calls do not
    raise: they are counted in the summary, whose `complete` is then false.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return execute(settings)
    with ThreadPoolExecutor(1) as thread:  # a notebook's own loop is already running in this thread
        return thread.submit(execute, settings).result()


def execute(
    settings: Settings,
    on_notice: Callable[[str], None] = lambda notice: None,
    on_entry: Callable[[Entry], None] = lambda entry: None,
) -> Summary:
    """`measure`, with a view of its progress. An interrupted run still writes its summaries."""
    recipe = None if settings.corrupt is None else recipe_for(settings.corrupt, settings.effect)
    suite = Suite(settings.cases)
    cases = suite.select(settings.testcases)
    with Sandbox() as sandbox:
        cast = Cast(settings, sandbox)
        header = _header(settings, cases, cast)
        _require_within_limit(header, recipe)
        check_cases(suite, cases, sandbox)
        recorder = Recorder(user_path(settings.output_root), header)
        for notice in (*cast.notices, *_idle_options(header)):
            on_notice(notice)

        def record(entry: Entry) -> None:
            recorder.record(entry)
            on_entry(entry)

        record(header)
        # Enough to keep both providers' slots full while other cases wait for the sandbox.
        cases_at_once = 4 * max(settings.concurrency, sandbox.size)
        try:
            asyncio.run(Schedule(header, cases, cast, sandbox, record, cases_at_once).execute())
        finally:
            summary = recorder.finish()
    return summary


def _require_within_limit(header: Header, recipe: Recipe | None) -> None:
    mutants = sum(map(len, recipe.operators.values())) if recipe and recipe.plan == "each" else 1
    if (most := header.planned_items(mutants) * header.reviews_per_item) > MAX_REVIEWS:
        raise InputError(f"that is up to {most:,} reviews; one run takes at most {MAX_REVIEWS:,}")


def _idle_options(header: Header) -> Iterator[str]:
    if header.rewrites and not any(case.ground_truth for case in header.cases):
        yield "--rewrites adds nothing here: none of these cases is a ground-truth case."
    if header.corrupt and not header.planned_queries:
        yield "--corrupt adds nothing here: these cases have only labelled queries, which stay as they are."


def _header(settings: Settings, cases: Sequence[Case], cast: Cast) -> Header:
    started = datetime.now(UTC)
    return Header(
        run_id=f"{started:%Y%m%d_%H%M%S}_{secrets.token_hex(4)}",
        started=started,
        versions={
            "critique": __version__,
            "python": platform.python_version(),
            "sqlite": sqlite3.sqlite_version,
        }
        | {library: version(library) for library in _LIBRARIES},
        coders=tuple(coder.participant for coder in cast.coders),
        critics=tuple(critic.participant for critic in cast.critics),
        iterations=settings.iterations,
        critic_n=settings.critic_n or settings.iterations,
        corrupt=settings.corrupt,
        effect=settings.effect,
        rewrites=settings.rewrites,
        twins=settings.twins,
        seed=settings.seed,
        cases=tuple(
            StoredCase(
                name=case.name,
                description=case.description,
                task=case.task,
                reference=case.reference,
                ground_truth=case.ground_truth,
                schema_name=case.schema.name,
                imported_from=case.imported_from,
                queries=case.queries,
            )
            for case in cases
        ),
        schemas=tuple(dict.fromkeys(case.schema for case in cases)),
        marks_end=True,
    )

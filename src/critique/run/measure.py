"""A whole run, from settings to summary."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from critique.analysis.summary import Summary
from critique.oracle.sandbox import Sandbox
from critique.records import Entry
from critique.run.plan import plan
from critique.run.recorder import Recorder
from critique.run.schedule import Schedule
from critique.run.settings import Settings
from critique.textfile import user_path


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
    with Sandbox() as sandbox:
        header, cases, cast, stored, notices = plan(settings, sandbox)
        recorder = Recorder(user_path(settings.output_root), header)
        for notice in notices:
            on_notice(notice)

        def record(entry: Entry) -> None:
            recorder.record(entry)
            on_entry(entry)

        record(header)
        # Enough to keep both providers' slots full while other cases wait for the sandbox.
        cases_at_once = 4 * max(settings.concurrency or 32, sandbox.size)
        try:
            asyncio.run(Schedule(header, cases, cast, sandbox, record, cases_at_once, stored).execute())
        finally:
            summary = recorder.finish()
    return summary

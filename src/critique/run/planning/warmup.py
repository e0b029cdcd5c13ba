"""Load what a run will need later while it waits for its first replies."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module

from critique.oracle.sandbox import Sandbox
from critique.records import Case, Header, Schema
from critique.run.jobs.places import by_schema
from critique.run.planning.preflight import check_reference

_FOR_THE_SUMMARY = ("scipy.special", "genai_prices.data")
_SECONDS_TO_SEND = 0.75
"""An import competes with the event loop, so the first calls go out before it starts."""


@contextmanager
def warming_up(header: Header, cases: Sequence[Case], sandbox: Sandbox) -> Iterator[None]:
    if not header.items_from and not all(coder.baseline for coder in header.coders):
        first = by_schema(cases)[0]
        for _ in range(min(sandbox.size, header.planned_queries)):
            sandbox.submit(_warm_worker, first.schema, first.reference)
    waits = not all(one.baseline for one in (*header.coders, *header.critics))
    importer = threading.Timer(_SECONDS_TO_SEND, _import, _FOR_THE_SUMMARY if waits else ())
    importer.start()
    try:
        yield
    finally:
        importer.cancel()
        importer.join()


def _warm_worker(schema: Schema, reference: str) -> None:
    import_module("critique.corrupt.mutate")
    check_reference(schema, reference)


def _import(*modules: str) -> None:
    for module in modules:
        with suppress(ImportError):  # whatever needs it will say so
            import_module(module)

"""A sandbox's worker process: read a call from stdin, make it, write its outcome to stdout."""

import gc
import logging
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from critique.errors import CritiqueError, LimitError, SandboxError, first_line
from critique.oracle.limits import JOB_SECONDS, TOO_BIG, OutOfTime, cap_memory, watchdog


def serve(modules: Sequence[str]) -> None:
    outcomes = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not corrupt the stream
    logging.disable()
    sys.setrecursionlimit(3000)  # sqlglot's parser takes some thirty frames for each bracket
    # Trees are many small objects in cycles. By default the young are searched too often, the old too seldom.
    gc.set_threshold(20_000, 3, 2)
    cap_memory()
    for module in modules:
        import_module(module)
    pickle.dump(None, outcomes)  # ready
    outcomes.flush()
    while True:
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        pickle.dump(_outcome(function, arguments), outcomes)
        outcomes.flush()
        if not gc.get_freeze_count():
            gc.collect()
            gc.freeze()  # the modules that the first call imported need never be searched again


def _outcome(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        with watchdog():
            return function(*arguments)
    except CritiqueError as error:
        return error
    except MemoryError:
        return LimitError(TOO_BIG)
    except OutOfTime:
        return LimitError(f"the query's trials took more than {JOB_SECONDS} s in all")
    except RecursionError:
        return LimitError("the query nests too deeply")
    except Exception as error:
        failure = SandboxError(f"internal error: {type(error).__name__}: {first_line(error)}")
        failure.add_note(traceback.format_exc())
        return failure


if __name__ == "__main__":
    serve(sys.argv[1:])

"""Hand a model's requests to its provider's batch API, and wait for their outcomes."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from critique.providers import anthropic_batches, openai_batches
from critique.providers.batch_protocol import Outcome, Progress
from critique.providers.faults import RETRIED, Fault, Kind, fault_of
from critique.providers.model import Model
from critique.providers.protocol import Prompt
from critique.providers.retries import Limits
from critique.providers.retries import wait as backoff
from critique.records import Failure, Reply

APIS = {"anthropic": anthropic_batches.API, "openai": openai_batches.API}
FIRST_POLL = 0.5
LONGEST_POLL = 60.0
POLL_FAILURES = 70
"""In a row, which is about an hour's worth."""
_ENVELOPE = 100
_SECONDS_TO_FINISH = 30
_TIMES_NOT_FOUND = 3
_Result = TypeVar("_Result")


class Trouble(NamedTuple):
    """With a batch as a whole."""

    reply: Reply
    lost: bool = False
    """The provider may bill for the batch, but its results are out of reach for good."""


def split(model: Model, requests: Iterable[tuple[str, Prompt]]) -> Iterator[list[bytes]]:
    """The requests' lines, in order, as many at a time as a batch can take."""
    api = APIS[model.provider.api.name]
    lines: list[bytes] = []
    size = _ENVELOPE
    for key, prompt in requests:
        line = json.dumps(api.entry(key, model.request(prompt)), separators=(",", ":")).encode()
        if lines and (len(lines) == api.most_requests or size + len(line) > api.most_bytes):
            yield lines
            lines, size = [], _ENVELOPE
        lines.append(line)
        size += len(line) + 1
    yield lines


async def submit(
    model: Model, lines: Sequence[bytes], keep: Callable[[str], Awaitable[None]]
) -> Trouble | None:
    """`keep` is given the batch's id, even if the run is interrupted while the batch is being created."""
    provider = model.provider
    if stop := provider.stops.of(model.name):
        return Trouble(stop)
    prepare = partial(APIS[provider.api.name].prepare, await provider.client(), lines)
    create = await _retried(model, partial(_tried, model, prepare), repeatable=True)
    if isinstance(create, Fault):
        return Trouble(_refusal(model, create))

    async def attempt() -> Fault | None:
        batch_id = await _tried(model, create)
        if isinstance(batch_id, Fault):
            return batch_id
        await keep(batch_id)
        return None

    fault = await _retried(model, lambda: _uninterrupted(attempt()), repeatable=False)
    if fault and fault.lost:
        return Trouble(
            _failure(model, "a batch may have been accepted, but its id never came", fault), lost=True
        )
    return Trouble(_refusal(model, fault)) if fault else None


async def wait(model: Model, batch_id: str, report: Callable[[int], None]) -> Progress | Trouble:
    """Until the batch has ended. `report` is told how many of its requests are done."""
    provider = model.provider
    poll = partial(APIS[provider.api.name].poll, await provider.client(), batch_id)
    pause, failures, missing = FIRST_POLL, 0, 0
    while True:
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_POLL)
        progress = await _tried(model, poll)
        if isinstance(progress, Progress):
            if progress.outcomes is not None:
                return progress
            failures = missing = 0
            report(progress.done)
            continue
        failures += 1
        missing += progress.kind is Kind.NOT_FOUND
        pause = max(pause, min(progress.retry_after or 0, LONGEST_POLL))
        # A batch that is given up as gone is paid for again, so one 404 is not enough.
        if missing >= _TIMES_NOT_FOUND:
            return Trouble(
                _failure(model, f"batch {batch_id} is gone; --resume asks again", progress), lost=True
            )
        if progress.kind not in (*RETRIED, Kind.NOT_FOUND) or failures >= POLL_FAILURES:
            return Trouble(
                _failure(model, f"batch {batch_id} is out of reach; --resume picks it up", progress)
            )


def read(model: Model, prompt: Prompt, outcome: Outcome) -> Reply:
    if outcome.fault:
        return model.provider.scrubbed(Reply(failure="error", error=outcome.fault, batched=True))
    return model.read(outcome.response, prompt).model_copy(update={"batched": True})


async def _tried(model: Model, request: Callable[[], Awaitable[_Result]]) -> _Result | Fault:
    # `--timeout` is for a model's reply, and may be far too short to upload a batch in.
    seconds = max(model.provider.limits.timeout, Limits.timeout)
    try:
        async with asyncio.timeout(seconds):
            return await request()
    except TimeoutError:
        return Fault(Kind.PASSING, f"no answer within {seconds:g} s", lost=True)
    except Exception as error:  # whatever a server sends, the batches already paid for must survive
        return fault_of(error)


async def _retried(
    model: Model, request: Callable[[], Awaitable[_Result | Fault]], repeatable: bool
) -> _Result | Fault:
    """A request that is not `repeatable` is sent again only if it is known not to have been taken."""
    for failures in range(1, model.provider.limits.attempts):
        got = await request()
        if not isinstance(got, Fault) or got.kind not in RETRIED or (got.lost and not repeatable):
            return got
        await asyncio.sleep(backoff(failures, got.retry_after))
    return await request()


async def _uninterrupted(work: Awaitable[_Result]) -> _Result:
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task], timeout=_SECONDS_TO_FINISH)
        raise


def _refusal(model: Model, fault: Fault) -> Reply:
    if fault.kind is Kind.NOT_FOUND:
        return _failure(model, "the server has no batch API; leave out --batch", fault, "rejected")
    fault = fault._replace(message=_failure(model, "no batch was made", fault).error or "")
    model.provider.stops.failed(model.name, fault, attempt=1, last=True)
    return model.provider.stops.of(model.name) or Reply(failure="error", error=fault.message)


def _failure(model: Model, cause: str, fault: Fault, failure: Failure = "error") -> Reply:
    return model.provider.scrubbed(Reply(failure=failure, error=f"{cause} ({fault.message})", batched=True))

"""What every batch API's module provides. The SDK's exceptions pass through."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from critique.providers.fields import table

Create = Callable[[], Awaitable[str]]
"""Makes a batch, and returns its id."""


class Outcome(NamedTuple):
    """Of one request: a response, or else why there is none. Only a response is paid for."""

    response: object = None
    fault: str | None = None
    lasting: bool = False
    """The fault is in the request, so sending it again would not help."""


class Progress(NamedTuple):
    done: int
    outcomes: dict[str, Outcome] | None = None
    """By the requests' keys, once the batch has ended."""
    rest: Outcome = Outcome(fault="the batch ended without a result for it")
    """Of any request that `outcomes` leaves out."""

    def of(self, key: str) -> Outcome:
        return (self.outcomes or {}).get(key, self.rest)


@dataclass(frozen=True)
class BatchApi:
    most_requests: int
    most_bytes: int
    entry: Callable[[str, dict[str, Any]], dict[str, Any]]
    """A request's line, from its key and its body."""
    prepare: Callable[[Any, Sequence[bytes]], Awaitable[Create]]
    """Given a client and the lines, does all that comes before the one step that spends money."""
    poll: Callable[[Any, str], Awaitable[Progress]]


def identified(content: bytes) -> dict[str, Any]:
    """A batch or a file. Raises ValueError if the server sent anything else."""
    try:
        fields = table(json.loads(content))
    except ValueError:
        fields = {}
    if not (isinstance(fields.get("id"), str) and fields["id"]):
        raise ValueError("the server's answer is not that of a batch API")
    return fields


def results(content: bytes) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line with its key. A damaged download raises ValueError, so that it is fetched again."""
    for line in filter(bytes.strip, content.split(b"\n")):
        fields = table(json.loads(line))
        if not isinstance(key := fields.get("custom_id"), str):
            raise ValueError("a result names no request")
        yield key, fields

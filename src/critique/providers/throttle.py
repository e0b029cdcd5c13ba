"""How many calls a provider may have in flight: the cap, or fewer while it answers 429."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_GROWTH = 0.1
"""Of the limit, for each reply. A stray 429 in every five requests takes half as much away."""


class Throttle:
    """A call that gets a 429 waits in its slot. If it gets another, the slot was one too many, and goes.

    So the limit settles on what the server takes. Halving it at each 429 would bring it down to a
    few calls whenever some are turned away at random.
    """

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._limit = float(cap)
        self._taken = 0
        self._queue: deque[asyncio.Future[None]] = deque()

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self, retry: bool) -> AsyncIterator[int]:
        """A retry goes first. The value is the limit under which the call was let in."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.insert(0 if retry else len(self._queue), turn)
        self._admit()
        try:
            await turn
            yield self.limit
        finally:
            if turn.done() and not turn.cancelled():
                self._taken -= 1
                self._admit()

    def grow(self) -> None:
        self._limit = min(self._limit + _GROWTH, self._cap)

    def shrink(self, admitted_under: int) -> None:
        """The calls of one burst can halve the limit between them, and no more."""
        self._limit = min(self._limit, max(self._limit - 1, admitted_under / 2, 1))

    def _admit(self) -> None:
        while self._queue and self._taken < self.limit:
            if not (turn := self._queue.popleft()).cancelled():
                self._taken += 1
                turn.set_result(None)

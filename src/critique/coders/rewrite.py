"""The baseline coder: it respells the reference, and needs no model."""

from critique.coders.protocol import Draft
from critique.errors import LimitError, SandboxError
from critique.oracle.sandbox import Sandbox
from critique.records import REWRITE, Case, Participant, Reply
from critique.rewrite.apply import rewrite_reference


class RewriteCoder:
    participant = Participant(name=REWRITE)

    def __init__(self, sandbox: Sandbox, seed: int) -> None:
        self._sandbox = sandbox
        self._seed = seed

    async def write(self, case: Case, iteration: int) -> Draft:
        try:
            sql = await self._sandbox.call(rewrite_reference, case, self._seed, iteration)
        except (LimitError, SandboxError) as error:
            return Draft(Reply(failure="error", error=str(error)), error=str(error))
        return Draft(Reply(text=sql), sql)

"""A loopback server in a process of its own, which costs the client's machine as little as it can.

Its replies depend on the prompt alone, but for a serial number. `GET /log` gives the time at which each went.
In the coders' query, the word SERIAL stands for that number.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import harness  # noqa: F401  (puts tests/ on the path)
from loopback import Call, reply
from scripts import by_text

FAULTS = ("429", "500", "529", "reset", "hang", "html")


@contextmanager
def timed_server(reference: str, seconds: float, failing: float = 0.0) -> Iterator[str]:
    command = [sys.executable, __file__, reference, str(seconds), str(failing)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def log(url: str) -> dict:
    """What the server has done since it was last asked."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/log") as response:
        return json.load(response)


class _Server:
    def __init__(self, reference: str, seconds: float, failing: float) -> None:
        self.script, self.seconds, self.failing = by_text(reference), seconds, failing
        self.chance = random.Random(1)
        self.serial = 0
        self.log = {"sent": {}, "faults": [], "prompt": None}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while not writer.is_closing():
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                if head.startswith(b"get"):
                    _respond(writer, 200, json.dumps(self.log))
                    self.log = {"sent": {}, "faults": [], "prompt": None}
                    continue
                body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                await asyncio.sleep(self.seconds)
                if self.chance.random() < self.failing:
                    await self.fail(reader, writer)
                else:
                    self.answer(
                        writer, Call("claude" if b"/messages" in head else "gpt", json.loads(body), "")
                    )
        writer.close()

    def answer(self, writer: asyncio.StreamWriter, call: Call) -> None:
        self.serial += 1
        self.log["sent"][self.serial] = time.time()
        self.log["prompt"] = call.body
        text = self.script(call) if call.query else self.script(call).replace("SERIAL", str(self.serial))
        _respond(writer, 200, json.dumps(reply(call, f"{text}\n#{self.serial}#").body))

    async def fail(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.log["faults"].append(fault := self.chance.choice(FAULTS))
        if fault == "html":
            _respond(writer, 200, "<html>Gateway</html>", "text/html")
        elif fault.isdigit():
            _respond(writer, int(fault), '{"error": {"message": "try again"}}')
        else:
            if fault == "hang":
                await reader.read()
            writer.transport.abort()


def _respond(writer: asyncio.StreamWriter, status: int, body: str, kind: str = "application/json") -> None:
    head = f"HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n"
    writer.write((head + body).encode())


async def _main(reference: str, seconds: str, failing: str) -> None:
    serve = _Server(reference, float(seconds), float(failing)).serve
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(*sys.argv[1:]))

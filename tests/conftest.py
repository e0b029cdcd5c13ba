import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from critique.cases import Suite
from critique.cli import invoke
from critique.oracle.sandbox import Sandbox
from critique.providers import retries

from loopback import KEYS, Server

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=1, help="seeds for the scripted critics' runs")
    parser.addoption("--local-model", metavar="URL", help="a model on loopback that speaks both protocols")
    parser.addoption("--require-browser", action="store_true", help="fail, not skip, without Chromium")
    parser.addoption("--all-docs", action="store_true", help="run the manual's commands on all the cases")
    parser.addoption("--refresh-schemas", action="store_true", help="rewrite docs/schemas from the models")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys, `.env`, proxies or terminal."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.upper().endswith("_PROXY") or "COLOR" in name:
            monkeypatch.delenv(name)
    monkeypatch.delenv("CRITIQUE_COMMAND", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


@pytest.fixture(scope="session")
def suite():
    return Suite()


@pytest.fixture(scope="session")
def weekly(suite):
    return suite.case("gt_weekly_success")


@pytest.fixture(scope="session")
def schema(weekly):
    return weekly.schema


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as pool:
        yield pool


@pytest.fixture(autouse=True)
def warm_sandbox(sandbox, monkeypatch):
    """Commands use the session's workers, where starting their own would take most of a test's time."""
    monkeypatch.setattr(Sandbox, "__enter__", lambda _: sandbox)


@pytest.fixture
def server(monkeypatch):
    """Both SDKs point at this server, and both have a key."""
    with Server() as running:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        for name, key in KEYS.items():
            monkeypatch.setenv(name, key)
        yield running


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def summary(self):
        return json.loads(Path("output/summary.json").read_bytes())

    @property
    def records(self):
        return [json.loads(path.read_bytes()) for path in Path("output").rglob("run_record.json")]

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def critique():
    """Run a command line in this process."""

    def run(command):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            status = invoke(command.split())
        return Outcome(status, out.getvalue(), err.getvalue())

    return run

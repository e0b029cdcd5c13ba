"""The command imports only as much of an SDK as it uses."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from critique.providers import lazy
from critique.providers.function import Function

SDK = {
    "__init__": "from . import types\nfrom ._client import Client as Client\nkey = None",
    "_client": "from . import _limits\nfrom .types import Used\nclass Client: reply = Used",
    "_limits": "",
    "types/__init__": "from .used import Used\nfrom .unused import Unused",
    "types/used": "class Used: pass",
    "types/unused": "class Unused: pass",
}


@pytest.fixture
def sdk(monkeypatch, tmp_path):
    def install(**changes):
        for name, text in (SDK | changes).items():
            (path := Path("made_up", f"{name}.py")).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        monkeypatch.syspath_prepend(tmp_path)
        lazy.import_lazily(["made_up"])
        return lazy.connect_either_way("made_up", lambda: importlib.import_module("made_up").Client())

    monkeypatch.setattr(lazy, "_sdks", set())
    monkeypatch.setattr(lazy, "_put_off", {})
    yield install
    for name in [name for name in sys.modules if name.startswith("made_up")]:
        del sys.modules[name]


def test_a_name_is_imported_when_it_is_used_and_any_other_runs_the_init(sdk):
    client = sdk()
    assert "made_up.types.unused" not in sys.modules
    package = sys.modules["made_up"]
    assert (package.key, package.Client, package.types.Used) == (None, type(client), client.reply)
    assert not hasattr(package.types, "Missing")
    assert "made_up.types.unused" in sys.modules


def test_an_sdk_that_needs_its_own_order_is_imported_in_full(sdk):
    cyclic = {
        "types/__init__": "from .unused import Unused\nfrom .used import Used",
        "types/used": "from .unused import Unused\nclass Used: pass",
        "types/unused": "class Unused: pass\nfrom .used import Used",
    }
    assert sdk(**cyclic).reply is sys.modules["made_up"].types.Used
    assert not lazy._put_off


def test_a_users_own_code_gets_the_whole_sdk(sdk, tmp_path):
    sdk()
    code = "import made_up\nmade_up.key = 'mine'\ndef review(request): pass"
    Path("made_up_critic.py").write_text(code, encoding="utf-8")
    Function("made_up_critic:review", tmp_path).load()
    assert not hasattr(sys.modules["made_up"], "Missing")
    assert (sys.modules["made_up"].key, "made_up.types.unused" in sys.modules) == ("mine", True)


def test_the_command_calls_both_apis_with_a_part_of_each_sdk(server):
    Path("items.jsonl").write_text('{"instruction": "Count.", "output": "1"}', encoding="utf-8")
    server.script = lambda call: '{"reason": "Fine.", "verdict": "SATISFACTORY"}'
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    program = f"{listing}; from critique.cli import main; main()"
    for critic, unused in {"claude": "anthropic.resources", "gpt": "openai.types.chat"}.items():
        command = f"judge items.jsonl --style reasoned --critic {critic} --out {critic}.jsonl".split()
        loaded = subprocess.check_output([sys.executable, "-c", program, *command], text=True).split()
        assert unused not in loaded
    assert len(server.calls) == 2

"""The real SDKs against the loopback server."""

import asyncio
import socket
import threading
from pathlib import Path

import pytest

from critique.errors import InputError
from critique.providers import model
from critique.providers.credentials import Environment
from critique.providers.protocol import Prompt
from critique.providers.vendors import VENDORS

from loopback import Raw, reply

both = pytest.mark.parametrize("name", VENDORS)


def ask(name, times=1, concurrency=1):
    async def calls():
        provider = model.Provider(VENDORS[name], Environment().credentials(VENDORS[name]), concurrency)
        try:
            return await asyncio.gather(
                *(model.Model(provider, "m").complete(Prompt("s", "u")) for _ in range(times))
            )
        finally:
            await provider.close()

    return asyncio.run(calls())


@both
def test_an_answer(server, name):
    (answer,) = ask(name)
    assert (answer.text, answer.failure, answer.model) == ("SATISFACTORY", None, "m-dated")
    assert (answer.tokens_in, answer.tokens_out) == (100, 7)
    assert not {"temperature", "top_p", "seed"} & server.calls[0].body.keys()


@pytest.mark.parametrize(
    ("name", "stop", "failure"),
    [
        ("claude", "max_tokens", "cut_off"),
        ("claude", "model_context_window_exceeded", "cut_off"),
        ("claude", "refusal", "refused"),
        ("claude", "schema_enforcement_failed", "error"),
        ("gpt", "length", "cut_off"),
        ("gpt", "error", "error"),
        ("gpt", "content_filter", "refused"),
    ],
)
def test_an_unfinished_reply_is_no_answer_and_keeps_its_usage(server, name, stop, failure):
    server.script = lambda call: reply(call, "SATISFACTORY", stop)
    (answer,) = ask(name)
    assert (answer.failure, answer.tokens_out) == (failure, 7)
    assert failure != "cut_off" or "8192" in answer.error


def test_a_gateways_parts_and_errors_are_kept(server):
    responses = iter(
        [{"choices": [{"message": {"content": [{"type": "text", "text": "hi"}]}}]}, {"error": "busy"}]
    )
    server.script = lambda call: Raw(next(responses))
    parts, failure = ask("gpt", times=2)
    assert (parts.text, failure.error) == ("hi", "the server reported busy")


def test_one_forbidden_request_does_not_stop_a_model_that_works(server):
    server.script = lambda call: Raw({}, 403) if len(server.calls) == 2 else "ok"
    assert [answer.failure for answer in ask("gpt", times=3)] == [None, "error", None]


def test_a_refusal_with_no_content_and_no_usage(server):
    server.script = lambda call: Raw({"choices": [{"message": {"content": None, "refusal": "No."}}]})
    (answer,) = ask("gpt")
    assert (answer.failure, answer.text, answer.tokens_in) == ("refused", "", None)


@both
@pytest.mark.parametrize(
    "response",
    [Raw("<html>SATISFACTORY</html>"), Raw({}), Raw([1]), Raw({"choices": 1, "content": [1]}), Raw({}, 500)],
)
def test_a_response_that_is_no_reply_fails(server, name, response):
    server.script = lambda call: response
    (answer,) = ask(name)
    assert (answer.failure, answer.text) == ("error", "")


@both
@pytest.mark.parametrize(
    ("status", "code", "failure", "cause"),
    [
        (401, "", "rejected", "_API_KEY"),
        (404, "", "rejected", "'m'"),
        (429, "insufficient_quota", "error", "credit"),
    ],
)
def test_a_lasting_failure_stops_further_calls(server, name, status, code, failure, cause):
    server.script = lambda call: Raw({"error": {"message": f"no: {call.key}", "code": code}}, status)
    answers = ask(name, times=10)
    assert len(server.calls) <= 3
    assert {answer.failure for answer in answers} == {failure}
    assert cause in answers[-1].error
    assert "no: [key]" in answers[-1].error


@both
def test_a_closed_port_fails(server, monkeypatch, name):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv(VENDORS[name].url_variable, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert "Connection" in ask(name)[0].error


def test_a_hung_call_ends(server, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(model, "CALL_SECONDS", 0.2)
    server.script = lambda call: released.wait(30) and "late"
    (answer,) = ask("gpt")
    released.set()
    assert answer.error == "no reply within 0.2 s"


@both
def test_calls_overlap_up_to_the_limit(server, name):
    together, in_flight, peaks = threading.Barrier(4), [], []

    def script(call):
        in_flight.append(call)
        together.wait(30)
        peaks.append(len(in_flight))
        together.wait(30)
        in_flight.pop()
        return "ok"

    server.script = script
    assert [answer.text for answer in ask(name, times=12, concurrency=4)] == ["ok"] * 12
    assert max(peaks) == 4


def test_text_that_utf8_cannot_hold_is_replaced(server):
    server.script = lambda call: "a\ud800b"
    assert ask("gpt")[0].text == "a?b"


GPT = VENDORS["gpt"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_keys_from_files_however_they_are_saved(monkeypatch, encoding):
    Path(".env").write_bytes('export OPENAI_API_KEY = "from-dotenv"  # clé\r\n'.encode(encoding))
    assert Environment().credentials(GPT).key == "from-dotenv"
    Path("key").write_bytes("from-file\r\n".encode(encoding))
    monkeypatch.setenv("OPENAI_API_KEY_FILE", "key")
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    assert Environment().credentials(GPT).key == "from-file"
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment")
    assert Environment().credentials(GPT).key == "from-environment"


@pytest.mark.parametrize(
    "variables",
    [
        {"OPENAI_API_KEY_FILE": "sk-hush"},
        {"OPENAI_API_KEY": "sk-hush\nmore"},
        {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "hush:8080"},
    ],
)
def test_a_bad_credential_is_named_and_not_repeated(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as caught:
        Environment().credentials(GPT)
    assert "hush" not in str(caught.value)

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rigs.chat import chat_server, completion
from rohil.cli.language import writer
from rohil_policies.downloads import model_folder
from rohil_policies.language import client
from rohil_policies.language.authoring import write
from rohil_policies.language.client import LanguageModel, Server
from rohil_policies.language.program import Program
from rohil_policies.rewards import reader
from rohil_workcell.errors import DeviceError, InputError

HELLO = [{"role": "user", "content": "What is the capital of France?"}]
KEY = "sk-a-secret-of-some-length"


def model_at(url, log, **settings):
    return LanguageModel(log, Server(url=url, **{"model": "any"} | settings))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_a_real_server_answers_and_the_log_replays_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "MAX_TOKENS", 12)
    monkeypatch.setattr(client, "TEMPERATURE", 0)
    folder, port = str(model_folder(reader.REPOSITORY, reader.FILES)), free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen([*command, "--device=cpu"], env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.2)
            reply = model_at(f"http://127.0.0.1:{port}/v1", tmp_path / "log", model=folder).reply(HELLO, 1)
        finally:
            server.kill()
    assert "Paris" in reply
    replaying = LanguageModel(tmp_path / "other", None, tmp_path / "log")
    assert replaying.reply(HELLO, 1) == reply
    with pytest.raises(InputError, match="no reply to this prompt"):
        replaying.reply(HELLO, 2)


def test_it_retries_sends_only_its_own_key_and_writes_no_key_down(tmp_path, monkeypatch):
    for name, value in {"ROHIL_API_KEY": KEY, "OPENAI_API_KEY": "sk-other", "OPENAI_ORG_ID": "org-other"}.items():
        monkeypatch.setenv(name, value)
    with chat_server([(200, "{}")]) as (proxy, proxied), chat_server([(503, "busy"), completion(KEY)]) as (url, asked):
        monkeypatch.setenv("http_proxy", proxy.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: other\nX-Key: other")
        assert model_at(url, tmp_path).reply(HELLO, 0) == "[key]"
    assert (len(asked), proxied) == (2, [])
    assert asked[0][0]["Authorization"] == f"Bearer {KEY}"
    assert "other" not in str(asked[0][0])
    (logged,) = tmp_path.iterdir()
    assert "France" in logged.read_text()
    assert KEY not in logged.read_text()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, f"wrong key {KEY}\x1b[2J"), r"401: wrong key \[key\]\\x1b.*check ROHIL_API_KEY"),
        ((500, "oh"), "status 500"),
        ((200, "<html>"), "not a chat completion"),
        ((200, '{"choices": []}'), "not a chat completion"),
        ((200, '{"choices": [{"message": {"content": 5}}]}'), "not a chat completion"),
        ((200, "[" * 100_000), "not a chat completion"),
    ],
    ids=range(6),
)
def test_nonsense_is_named(tmp_path, monkeypatch, answer, cause):
    monkeypatch.setenv("ROHIL_API_KEY", KEY)
    with chat_server([answer]) as (url, _), pytest.raises(DeviceError, match=cause):
        model_at(url, tmp_path).reply(HELLO, 0)
    assert not list(tmp_path.iterdir())


def test_a_server_that_trickles_or_is_down_is_named(tmp_path):
    with chat_server([completion("hi")], pause_s=0.1) as (url, _), pytest.raises(DeviceError, match=r"within 0\.5 s"):
        model_at(url, tmp_path, timeout_s=0.5).reply(HELLO, 0)
    with pytest.raises(DeviceError, match="cannot be reached"):
        model_at(url, tmp_path).reply(HELLO, 0)


def test_a_refusal_goes_back_to_the_model(tmp_path):
    with chat_server([completion("import os"), completion("def f():\n    return x")]) as (url, asked):
        draft = write(model_at(url, tmp_path), HELLO, lambda source: Program(source, "f", ["x"]), seed=0)
    assert draft == ("def f():\n    return x\n", ("line 1: there are no imports",), True)
    assert "line 1: there are no imports" in asked[1][1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (("http://me:hunter2@127.0.0.1/v1", "m", None), "no login"),
        (("127.0.0.1:8080", "m", None), "url"),
        (("http://127.0.0.1/v1", None, None), "model is missing"),
        ((None, "m", None), "name its --server"),
    ],
)
def test_options_that_name_no_proper_server_are_refused(given, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        writer(*given)
    assert "hunter2" not in str(refusal.value)

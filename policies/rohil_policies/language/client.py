"""The one way to a language model: any server with OpenAI's chat API, through a log that can be replayed."""

import asyncio
import hashlib
import ipaddress
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, HttpUrl

from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.files import Section, read_json, validate, write_atomically

KEY_VARIABLE = "ROHIL_API_KEY"
"""Not OpenAI's own, which would go to whichever server is named."""
RETRIES, MAX_TOKENS, MAX_REPLY_CHARACTERS, TEMPERATURE = 2, 1500, 100_000, 0.7
Message = dict[Literal["role", "content"], str]


def _without_secrets(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or url.query:
        raise ValueError(
            f"an address is shown in messages, so it may hold no login or query; put the key in {KEY_VARIABLE}"
        )
    return url


class Server(Section):
    url: Annotated[HttpUrl, AfterValidator(_without_secrets)]
    model: str = Field(min_length=1, max_length=500)
    timeout_s: float = Field(300, gt=0, le=86_400)
    """For one reply, retries included."""


class Exchange(BaseModel):
    version: Literal[1] = 1
    model: str
    seed: int
    messages: list[Message]
    reply: str


class LanguageModel:
    """What is in the log is not asked again. With no server it can only replay."""

    def __init__(self, log: Path, server: Server | None, replayed: Path | None = None) -> None:
        self._log, self._server, self._replayed = log, server, replayed or log

    def reply(self, messages: list[Message], seed: int) -> str:
        name = hashlib.sha256(json.dumps([seed, messages]).encode()).hexdigest()[:16] + ".json"
        if logged := [path for folder in (self._log, self._replayed) if (path := folder / name).exists()]:
            exchange = validate(Exchange, read_json(logged[0], 100 * MAX_REPLY_CHARACTERS), logged[0])
        elif self._server:
            reply = asyncio.run(_ask(self._server, messages, seed))
            exchange = Exchange(model=self._server.model, seed=seed, messages=messages, reply=reply)
        else:
            raise InputError(f"{self._replayed}: it holds no reply to this prompt, so this is not the same search")
        write_atomically(self._log / name, exchange.model_dump_json(indent=2).encode())
        return exchange.reply


async def _ask(server: Server, messages: list[Message], seed: int) -> str:
    import openai  # This takes a second.

    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no key has")
    asked: Any = {"messages": messages, "seed": seed, "temperature": TEMPERATURE, "max_tokens": MAX_TOKENS}
    try:
        # The library's own time-out is for each byte, which a trickle never passes.
        async with asyncio.timeout(server.timeout_s), _client(server, key) as client:
            completion = await client.chat.completions.create(model=server.model, **asked)
        reply = completion.choices[0].message.content or ""
        return _hidden(key, reply.encode(errors="replace").decode())[:MAX_REPLY_CHARACTERS]
    except TimeoutError:
        why = f"no answer within {server.timeout_s:g} s; allow more with --timeout"
    except openai.APIConnectionError:
        why = "cannot be reached; is the server running?"
    except openai.APIStatusError as error:
        remedy = f"; check {KEY_VARIABLE}" * (error.status_code in (401, 403))
        why = f"refused with status {error.status_code}: {ascii(_hidden(key, error.response.text))[1:-1][:200]}{remedy}"
    except (openai.OpenAIError, ValueError, RecursionError, LookupError, AttributeError, TypeError):
        why = "its answer is not a chat completion; the address usually ends in /v1"
    raise DeviceError(f"{server.url}: {why}")


def _client(server: Server, key: str) -> Any:
    import openai

    # The library would send what these hold for another service.
    foreign = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        # A proxy would take a local prompt off this computer, and a redirect anywhere.
        http = openai.DefaultAsyncHttpxClient(trust_env=not _is_local(server.url), follow_redirects=False)
        settings = {"api_key": key or "none", "max_retries": RETRIES, "timeout": None, "http_client": http}
        return openai.AsyncOpenAI(base_url=str(server.url), **settings)
    except (ImportError, ValueError):
        raise InputError("the proxy in ALL_PROXY, HTTP_PROXY or HTTPS_PROXY cannot be used; name an HTTP one") from None
    finally:
        os.environ.update(foreign)


def _hidden(key: str, text: str) -> str:
    """Servers quote a wrong key. A short one is a placeholder, and may be part of any word."""
    return text.replace(key, "[key]") if len(key) >= 8 else text


def _is_local(url: HttpUrl) -> bool:
    try:
        address = ipaddress.ip_address(str(url.host).strip("[]"))
        return address.is_loopback or address.is_unspecified
    except ValueError:
        return url.host == "localhost"

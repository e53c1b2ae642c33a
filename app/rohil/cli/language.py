"""The options that name a language model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rohil.cli.options import checked
from rohil_workcell.errors import InputError

if TYPE_CHECKING:
    from rohil.rewards.searching import Writer
    from rohil_policies.language.client import Server

ServerUrl = Annotated[str | None, Option(help="An OpenAI-compatible address, such as http://127.0.0.1:8080/v1.")]
ModelName = Annotated[str | None, Option(help="The model to ask for there.")]
Timeout = Annotated[float | None, Option(help="Seconds for each of its replies. Default: 300.")]


def writer(
    server: str | None, model: str | None, timeout: float | None, replay: Path | None = None, components: bool = True
) -> "Writer":
    if server and replay:
        raise InputError("--replay asks no server; drop one of the two")
    named = named_server(server, model, timeout, needed=not (components or replay))
    from rohil.rewards.searching import Writer

    return Writer(named, replay, components)


def named_server(url: str | None, model: str | None, timeout: float | None, needed: bool = False) -> "Server | None":
    from rohil_policies.language.client import Server

    if not url and (model or timeout or needed):
        raise InputError("an option is for a language model, but there is none; name its --server")
    return checked(Server, url=url, model=model, timeout_s=timeout) if url else None

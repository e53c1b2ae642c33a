"""`rohil reward`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from rohil.cli.language import ModelName, ServerUrl, Timeout, writer
from rohil.cli.options import AsJson, Command, KitName, NewSeed, checked
from rohil.output import print_result
from rohil_workcell.errors import InputError

if TYPE_CHECKING:
    from rohil_policies.rewards.components import Component, Pair

app = Typer(help="Make a reward from a command.", no_args_is_help=True)

Adapter = Annotated[Path | None, Option(help="A folder from `rohil reward train`. Default: the one that ships.")]


@app.command()
def components(
    text: Command,
    pair: Annotated[
        list[str] | None,
        Option(help="PART,place|screw|insert,FIXTURE[,COPIES], for each. Default: the built-in scenes'."),
    ] = None,
    adapter: Adapter = None,
    as_json: AsJson = False,
) -> None:
    """Show the atomic actions of a command, in order, between the scene's objects.

    Example: rohil reward components "mount both gears" --pair gear,place,shaft,2
    """
    found = _read(text, adapter, list(map(_pair, pair or [])))
    if as_json:
        print_result({"components": [component.as_json() for component in found]}, True)
        return
    print(*found, sep="\n")


@app.command()
def search(
    text: Command,
    run: Annotated[Path | None, Option(help="The search's folder; it resumes. Default: under runs/rewards.")] = None,
    kit: KitName = None,
    candidates: Annotated[int, Option(min=1, max=1000, help="In each round.")] = 10,
    rounds: Annotated[int, Option(min=1, max=1000)] = 5,
    steps: Annotated[
        int | None, Option(min=1, max=10**8, help="To train a candidate for. Default: by its steps.")
    ] = None,
    server: ServerUrl = None,
    model: ModelName = None,
    timeout: Timeout = None,
    replay: Annotated[Path | None, Option(help="Take the model's replies from this earlier search.")] = None,
    components: Annotated[
        bool, Option(help="Tell the model the components. Without, it is asked as by Eureka.")
    ] = True,
    adapter: Adapter = None,
    seed: NewSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Find a reward with which a command can be learned from nothing, and keep it as a file.

    Example: rohil reward search "pick up the nut" --candidates 4 --rounds 3
    """
    chosen = writer(server, model, timeout, replay, components)
    found = _read(text, adapter, [])
    from rohil.progress import console, stages
    from rohil.rewards.scenes import job_for
    from rohil.rewards.searching import Search, steps_from_nothing
    from rohil_policies.rewards.search import Budget

    job = job_for(found, kit)
    console.print("; ".join(map(str, found)))
    asked = Search(text, job, chosen, Budget(candidates, rounds, steps or steps_from_nothing(job)), seed)
    with stages() as show:
        result = asked.run(run or asked.folder_under(Path("runs/rewards")), show)
    print_result(result, as_json)


@app.command()
def train(
    out: Annotated[Path, Option(help="A new folder, for the adapter and its commands.")],
    commands: Annotated[int, Option(min=8, max=100_000, help="How many to generate.")] = 10_000,
    seed: NewSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Generate assembly commands, and fine-tune the model that reads commands on them.

    Example: rohil reward train --out runs/adapter
    """
    if out.exists():
        raise InputError(f"{out}: it exists; name a new folder")
    from rohil.progress import stages
    from rohil_policies.rewards.commands import lessons, write_examples
    from rohil_policies.rewards.tuning import fine_tune

    write_examples(out / "commands.jsonl", generated := lessons(commands, seed))
    with stages() as show:
        loss = fine_tune(generated, out, seed, show)
    print_result({"adapter": str(out), "commands": commands, "loss": loss}, as_json)


def _read(text: str, adapter: Path | None, scene: list["Pair"]) -> list["Component"]:
    from rohil.skills.requests import Request

    text = checked(Request, text=text).text
    from rohil.rewards.scenes import BUILT_IN
    from rohil_policies.rewards.reader import Reader, checked_words

    checked_words(text)
    return Reader(adapter).components(text, scene or BUILT_IN)


def _pair(typed: str) -> "Pair":
    from rohil_policies.rewards.components import Pair, words_of

    name = r" *([a-z][a-z0-9 _-]{0,60}?) *"
    if not (match := re.fullmatch(rf"{name}, *(place|screw|insert) *,{name}(?:, *([1-9]) *)?", typed.lower())):
        raise InputError(f"--pair is {typed[:80]!r}; it should be like gear,place,shaft or wing nut,screw,stud,2")
    join: Any = match[2]
    return Pair(" ".join(words_of(match[1])), join, " ".join(words_of(match[3])), int(match[4] or 1))

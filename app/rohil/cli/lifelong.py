"""`rohil lifelong`."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from rohil.cli.language import ModelName, ServerUrl, Timeout, named_server
from rohil.cli.options import AsJson, Changes, Device, NewSeed, Python, Sim, Space, checked, simulator
from rohil.output import print_result
from rohil_workcell.errors import InputError, RohilError

if TYPE_CHECKING:
    from rohil.lifelong.sequence import TaskSequence

app = Typer()

METHODS = "sdw, sdw-fixed, sdw-paper, sdw-buffer, sdw-loss, sdw-direct, clear, sequential, ewc, online-ewc, pnc, sane."


@app.command()
def lifelong(
    sequence: Annotated[str, Argument(help="assembly, minihack, minihack-4, atari, or a YAML file.")],
    method: Annotated[str | None, Option(help=f"{METHODS} Default: sdw, or that of --from.")] = None,
    seed: NewSeed = 0,
    run: Annotated[Path | None, Option(help="The run's folder; it resumes. Default: under runs/lifelong.")] = None,
    steps: Annotated[int | None, Option(help="For each task in each round. Default: the sequence's.")] = None,
    rounds: Annotated[int | None, Option(help="Default: the sequence's.")] = None,
    changes: Changes = None,
    task: Annotated[list[str] | None, Option(help="Train only this task; repeat it.")] = None,
    paper: Annotated[bool, Option("--paper", help="Train at the paper's scale, which takes days.")] = False,
    source: Annotated[Path | None, Option("--from", help="Add the tasks to this run's policy.")] = None,
    server: ServerUrl = None,
    model: ModelName = None,
    timeout: Timeout = None,
    functions: Annotated[Path | None, Option(help="A folder with a similarity.py or weights.py to use.")] = None,
    store: Annotated[str | None, Option(help="Store each assembly job as the skill STORE_TASK.")] = None,
    space: Space = None,
    sim: Sim = None,
    python: Python = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Teach one policy a sequence of tasks, and measure its performance, forgetting and transfer.

    Example: rohil lifelong assembly --method sdw --seed 1 --store keeper
    """
    from rohil.lifelong import report, running, storing
    from rohil.lifelong.record import STATE, Asked, Record, read_asked
    from rohil.progress import console, stages
    from rohil_policies.lifelong import methods
    from rohil_policies.skills.space import SkillSpace
    from rohil_workcell.files import changes_in, in_home, unknown

    named, source = named_server(server, model, timeout), source and in_home(source).resolve()
    run, given = run and in_home(run), _functions_in(in_home(functions)) if functions else {}
    if source and run and source == run.resolve():
        raise InputError("--from and --run are the same folder; the new tasks need a run of their own")
    # A run that has begun holds all that it took from its source.
    earlier = read_asked(run if run and (run / STATE).exists() else source) if source else None
    method = method.strip().lower() if method else earlier.method if earlier else "sdw"
    if method not in methods.METHODS:
        raise InputError(unknown("method", method, methods.METHODS))
    weighted_by = methods.METHODS[method].weighted_by
    if weighted_by == "model" and not named:
        raise InputError(f"in {method} a language model assigns the weights; name its --server")
    if (named and not weighted_by) or (functions and weighted_by != "functions"):
        raise InputError(f"{method} has no use for {'--functions' if functions else 'a language model'}; drop it")
    typed = changes_in(changes or []) | {
        key: value for key, value in (("steps", steps), ("rounds", rounds)) if value is not None
    }
    scaled = _scaled(sequence, earlier.sequence if earlier else None, paper, typed, task or [])
    writer = named.model if named else None
    asked = Asked(sequence=scaled, method=method, seed=seed, model=writer, source=source, functions=given)
    if store:
        inherited = [each.task for each in Record.open(source).history.known] if source and source.exists() else []
        storing.new_cards(SkillSpace(space), [*inherited, *scaled.tasks], store)
    token = hashlib.sha256(asked.model_dump_json().encode()).hexdigest()[:6]
    path = run or Path("runs/lifelong", f"{scaled.name}-{method}-{seed}-{token}")
    chosen = simulator(sim, python, device)
    with stages() as show:
        console.print(f"run: {path}")
        record = running.run_sequence(path, asked, show, chosen, named)
        result = {"run": str(path)} | record.figures() | {"report": str(page := path / "report.html")}
        report.write_report([record], page)
        skills = list(storing.store_skills(record, SkillSpace(space), store, show)) if store else []
    print_result(result | ({"skills": skills} if store else {}), as_json)
    if weak := [skill["name"] for skill in skills if not skill["stored"]]:
        raise RohilError(f"{', '.join(weak)} succeeded in under 90 % of episodes, so not stored; allow more steps")


def _scaled(name: str, earlier: "TaskSequence | None", paper: bool, given: dict, only: list[str]) -> "TaskSequence":
    """What its file leaves unsaid is as in the run that it starts from."""
    from rohil.lifelong.sequence import load_sequence
    from rohil_policies.lifelong.settings import Settings
    from rohil_workcell.files import unknown

    sequence = load_sequence(name)
    tasks = {task.name: task for task in sequence.tasks}
    if missing := [name for name in only if name.lower() not in tasks]:
        raise InputError(unknown("task", missing[0], tasks))
    if paper and not sequence.paper_training:
        raise InputError(f"sequence {sequence.name} has no paper_training; drop --paper")
    layers = [earlier and earlier.training, sequence.training, sequence.paper_training if paper else None]
    typed = [layer.model_dump(exclude_unset=True) for layer in layers if layer]
    merged = {key: value for layer in (*typed, given) for key, value in layer.items()}
    chosen = tuple(task for name, task in tasks.items() if not only or name in map(str.lower, only))
    return sequence.model_copy(
        update={"tasks": chosen, "training": checked(Settings, **merged), "paper_training": None}
    )


def _functions_in(folder: Path) -> dict[str, str]:
    from rohil.lifelong.switches import read_function

    files = [file for name in ("similarity", "weights") if (file := folder / f"{name}.py").is_file()]
    if not files:
        raise InputError(f"{folder}: it holds neither similarity.py nor weights.py")
    return {file.stem: read_function(file) for file in files}

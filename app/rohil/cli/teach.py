"""`rohil hil`, `rohil train` and `rohil eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.launching import PrintArguments, launch
from rohil.cli.options import (
    AsJson,
    BenchFile,
    Checkpoint,
    Device,
    Python,
    Seed,
    Shift,
    Sim,
    TaskName,
    Words,
    arguments,
    checked,
)
from rohil.output import print_result
from rohil_workcell.errors import InputError

app = Typer()


@app.command()
def hil(words: Words = None, as_json: AsJson = False) -> None:
    """Start the ROS 2 graph, as `ros2 launch rohil hil.launch.py` does.

    The names are robot, sim, python, task, teleop, mode, bench, checkpoint, from, run, robot_ip, learner, address,
    peer, keystore, device, recipe, steps, episodes, seed, realtime, lighting, shift and console_port. Ctrl-C saves,
    and the same run:= resumes.

    Example: rohil hil task:=usb_insertion run:=runs/usb
    """
    from rohil.graph import describe

    launch(describe(words or [], as_json))


@app.command(hidden=True)
def graph(words: Words = None, list_arguments: PrintArguments = False) -> None:
    """For hil.launch.py: the processes to start, or the launch arguments."""
    from rohil.arguments import Arguments, described

    if list_arguments:
        print_result(described(Arguments), True)
        return
    from rohil.graph import describe

    launch(describe(words or []), only_print=True)


@app.command()
def train(
    task: Annotated[str | None, Option(help="A built-in name, a YAML file, or gym:ID.")] = None,
    run: Annotated[Path | None, Option(help="An existing run resumes. Default: a new one under runs/.")] = None,
    seed: Seed = None,
    steps: Annotated[int | None, Option(help="Online steps to train until. Default: the task's.")] = None,
    recipe: Annotated[str | None, Option(help="default, hil-serl, bc, hg-dagger, ibrl or act.")] = None,
    blind: Annotated[bool, Option("--blind", help="Train with no cameras.")] = False,
    bench: BenchFile = None,
    source: Annotated[Path | None, Option("--from", help="Start from this run's policy and episodes.")] = None,
    checkpoint: Checkpoint = None,
    lighting: Annotated[str | None, Option(help="A built-in light, a YAML file or an HDRI.")] = None,
    shift: Shift = None,
    sim: Sim = None,
    python: Python = None,
    device: Device = None,
    demonstrations: Annotated[int | None, Option(help="For gym:ID, how many its operator gives. Default: 0.")] = None,
    gripper: Annotated[bool, Option("--gripper", help="For gym:ID: its last action is a gripper's.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train in simulation with the scripted operator, in one process and without ROS.

    Example: rohil train --task usb_insertion --run runs/usb --seed 1
    """
    from rohil import gym_runs, offline
    from rohil.plan import make_plan, new_folder
    from rohil_policies.compute import choose_device

    if gym_runs.is_gym(task, run):
        _refuse_for_gym(bench=bench, checkpoint=checkpoint, lighting=lighting, shift=shift, sim=sim, **{"from": source})
        how = {"seed": seed, "steps": steps, "recipe": recipe, "blind": blind, "python": python, "device": device}
        options = checked(gym_runs.GymOptions, task=task, demonstrations=demonstrations, gripper=gripper, **how)
        print_result(gym_runs.train(run or new_folder("gym"), options), as_json)
        return
    if gripper or demonstrations is not None:
        raise InputError("--gripper and --demonstrations are for gym:ID; a task file has those keys")
    choose_device(device)
    given = arguments(
        sim=sim,
        python=python,
        device=device,
        task=task,
        run=run,
        seed=seed,
        steps=steps,
        recipe=recipe,
        bench=bench,
        checkpoint=checkpoint,
        lighting=lighting,
        shift=shift,
        **{"from": source},
    )
    print_result(offline.train(make_plan(given, blind=blind)), as_json)


@app.command("eval")
def evaluate(
    run: Annotated[Path, Argument(help="The run folder.")],
    episodes: Annotated[int, Option(help="How many trials.")] = 50,
    seed: Annotated[int, Option(help="One seed gives every policy the same starts.")] = 0,
    checkpoint: Checkpoint = None,
    bench: Annotated[Path | None, Option(help="The bench file. Default: the run's.")] = None,
    task: TaskName = None,
    lighting: Annotated[
        str | None, Option(help="A built-in light, a YAML file, an HDRI, or the set of lights test or tuning.")
    ] = None,
    shift: Shift = None,
    sim: Sim = None,
    python: Python = None,
    as_json: AsJson = False,
) -> None:
    """Measure a policy in simulation, with no operator, and film its first trials.

    Example: rohil eval runs/usb --episodes 100 --lighting test --shift 0.6
    """
    from rohil import gym_runs, offline
    from rohil.plan import make_plan

    given = {"episodes": episodes, "seed": seed, "checkpoint": checkpoint, "bench": bench, "task": task}
    light = {"lighting": lighting, "shift": shift}
    asked = arguments(mode="eval", teleop="none", run=run, sim=sim, python=python, **given, **light)
    if gym_runs.is_gym(None, run):
        _refuse_for_gym(bench=bench, task=task, sim=sim, **light)
        print_result(gym_runs.evaluate(run, episodes, seed, checkpoint, python), as_json)
        return
    result = offline.evaluate(make_plan(asked, light_sets=True))
    if not as_json:
        for name, own in result.pop("lights", {}).items():
            result[f"under {name}"] = f"{own['success_rate']:.2f} of {own['episodes']}"
    print_result(result, as_json)


def _refuse_for_gym(**options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"--{given[0]} is not for a gym: task; drop it")

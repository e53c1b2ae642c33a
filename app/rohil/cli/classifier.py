"""`rohil classifier`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.options import AsJson, BenchFile, Robot, RobotIp, Seed, Teleop, arguments
from rohil.output import print_result

app = Typer(help="Learn a test of success from the operator's button.", no_args_is_help=True)

Folder = Annotated[Path, Argument(help="The classifier's folder.")]


@app.command()
def collect(
    folder: Folder,
    task: Annotated[str, Option(help="A built-in name or a YAML file.")] = "usb_insertion",
    episodes: Annotated[int, Option(min=1, help="Collect until the folder holds this many.")] = 40,
    bench: BenchFile = None,
    robot: Robot = "sim",
    robot_ip: RobotIp = None,
    teleop: Teleop = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Record successes and near misses in turn, labelled by the operator's buttons.

    Example: rohil classifier collect classifiers/usb --task usb_insertion
    """
    from rohil.plan import make_setup
    from rohil_workcell.task import load_task

    setup = make_setup(
        arguments(bench=bench, robot=robot, robot_ip=robot_ip, teleop=teleop, seed=seed), load_task(task)
    )
    from rohil import labelling

    print_result(labelling.collect(setup, folder, episodes), as_json)


@app.command()
def train(
    folder: Folder,
    corrections: Annotated[list[Path] | None, Option(help="A run whose button verdicts to add; repeatable.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Train, choose the threshold, and report precision and recall on held-out episodes.

    Example: rohil classifier train classifiers/usb --corrections runs/usb
    """
    from rohil import labelling

    print_result(labelling.train(folder, corrections or [], seed), as_json)

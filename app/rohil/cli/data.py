"""`rohil data`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.options import AsJson, TaskName, arguments
from rohil.output import print_result

app = Typer(
    help="Move episodes to and from other tools.\n\nExample: rohil data export runs/usb --format mcap --out usb.mcap",
    no_args_is_help=True,
)

RunPath = Annotated[Path, Argument(metavar="DIR", help="The run folder.")]


@app.command()
def export(
    run: RunPath,
    format_name: Annotated[str, Option("--format", help="lerobot or mcap.")],
    out: Annotated[Path, Option(help="A new folder for lerobot, a new file for mcap.")],
    as_json: AsJson = False,
) -> None:
    """Write a run's episodes as a LeRobot dataset v3, or as ROS 2 messages in MCAP.

    Example: rohil data export runs/usb --format lerobot --out datasets/usb
    """
    from rohil.exchange.exporting import export_run

    print_result(export_run(run, format_name, out), as_json)


@app.command("import")
def import_(
    path: Annotated[Path, Argument(help="A LeRobot dataset v3, a HIL-SERL .pkl file, or a folder of those files.")],
    out: Annotated[Path, Option(help="The new run folder.")],
    task: TaskName = None,
    mapping: Annotated[Path | None, Option(help="A YAML file that says what the dataset's numbers mean.")] = None,
    robot: Annotated[str | None, Option(help="Where the run will go on: sim or real. Default: sim.")] = None,
    bench: Annotated[Path | None, Option(help="The bench file; required with --robot real.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a run from a dataset. One that rohil exported brings its task, bench and robot.

    Example: rohil data import demos.pkl --task my_task.yaml --mapping hil-serl.yaml --out runs/imported
    """
    from rohil.exchange.importing import import_run

    _print_survey(import_run(path, out, arguments(task=task, robot=robot, bench=bench), mapping), as_json)


@app.command()
def check(run: RunPath, as_json: AsJson = False) -> None:
    """Read every episode and checkpoint of a run, and count what it holds.

    Example: rohil data check runs/usb
    """
    from rohil.exchange.exporting import check_run

    _print_survey(check_run(run), as_json)


@app.command()
def review(
    run: RunPath,
    port: Annotated[int | None, Option(min=1024, max=65535, help="On 127.0.0.1. Default: any free port.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replay, exclude and relabel a run's episodes in a browser, until Ctrl-C.

    Example: rohil data review runs/usb
    """
    from rohil.console.episodes import serve_alone
    from rohil.runs import Run

    serve_alone(Run.open(run), port, lambda address: print_result({"console": address}, as_json))


@app.command()
def pretrain(run: RunPath, as_json: AsJson = False) -> None:
    """Train a first policy on a run's episodes, with no robot and no simulator.

    Example: rohil data pretrain runs/imported
    """
    from rohil import pretraining
    from rohil.runs import Run

    print_result(pretraining.pretrain(Run.open(run)), as_json)


def _print_survey(result: dict, as_json: bool) -> None:
    print_result(result if as_json else result | {"warnings": "; ".join(result["warnings"]) or None}, as_json)

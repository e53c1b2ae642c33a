"""`rohil task`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.options import AsJson, BenchFile, Robot, RobotIp, Teleop, arguments
from rohil.output import print_result

app = Typer(help="Make, move and check task files.", no_args_is_help=True)

TaskName = Annotated[str, Argument(help="A built-in name or a YAML file.")]


@app.command()
def new(
    name: Annotated[str, Argument(help="In lower case, with underscores.")],
    out: Annotated[Path | None, Option(help="Default: NAME.yaml.")] = None,
    bench: BenchFile = None,
    robot: Robot = "sim",
    robot_ip: RobotIp = None,
    teleop: Annotated[str, Option(help="spacemouse or keyboard.")] = "keyboard",
    as_json: AsJson = False,
) -> None:
    """Write a task file by guiding the tool to the goal, the start and two corners of the safety box.

    Example: rohil task new plug_in --bench bench.yaml --robot real --robot-ip ADDRESS
    """
    from rohil import guiding
    from rohil.plan import make_setup
    from rohil_workcell.bench import load_bench

    given = arguments(bench=bench, robot=robot, robot_ip=robot_ip, teleop=teleop)
    blank = guiding.blank_task(name, list(load_bench(bench).cameras), "usb_insertion" if given.robot == "sim" else None)
    print_result(guiding.new_task(make_setup(given, blank), out or Path(f"{name}.yaml")), as_json)


@app.command()
def move(
    task: TaskName,
    bench: Annotated[Path, Option(help="The new bench's file. Its task_frame is rewritten.")],
    run: Annotated[Path | None, Option(help="Lay the live view over this run's recorded one.")] = None,
    robot: Robot = "sim",
    robot_ip: RobotIp = None,
    teleop: Teleop = None,
    as_json: AsJson = False,
) -> None:
    """Teach a bench its task frame by bringing the tool to the task's goal.

    Example: rohil task move usb_insertion --bench other.yaml --run runs/usb
    """
    from rohil import guiding
    from rohil.plan import make_setup
    from rohil.runs import Run
    from rohil_workcell.task import load_task

    setup = make_setup(arguments(bench=bench, robot=robot, robot_ip=robot_ip, teleop=teleop), load_task(task))
    print_result(guiding.move_task(setup, bench, Run.open(run) if run else None), as_json)


@app.command()
def check(
    task: TaskName,
    bench: BenchFile = None,
    preview: Annotated[Path | None, Option(help="Write the crops of the live cameras to this PNG.")] = None,
    robot: Robot = "sim",
    as_json: AsJson = False,
) -> None:
    """Check a task file, and print it as YAML with every default filled in. Nothing moves.

    Example: rohil task check usb_insertion --preview crops.png
    """
    from rohil.plan import Setup, check_devices
    from rohil_sim.scenes import scene_for
    from rohil_workcell.bench import load_bench
    from rohil_workcell.files import as_yaml
    from rohil_workcell.task import load_task

    given = arguments(bench=bench, robot=robot)
    setup = Setup(
        robot=given.robot, robot_ip=None, teleop="none", task=load_task(task), bench=load_bench(bench), seed=0
    )
    if bench or preview:
        check_devices(setup, bench)
    elif setup.robot == "sim" and setup.task.scene:  # With none it is a task for a robot, which is no mistake.
        scene_for(setup.task)
    if preview and setup.task.cameras:
        from rohil.devices import open_cameras
        from rohil.pictures import crop_previews, first_pictures, write_picture

        with open_cameras(setup) as cameras:
            write_picture(preview, [crop_previews(setup.task, first_pictures(cameras))])
    if as_json:
        print_result(setup.task.model_dump(mode="json", exclude_none=True), as_json)
    else:
        print(as_yaml(setup.task), end="")

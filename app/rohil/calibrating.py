"""`rohil calibrate camera`: opening the devices for the calibration's own small task."""

from dataclasses import replace
from pathlib import Path

from rohil.arguments import Arguments
from rohil.devices import newest_pictures, open_panda, open_workcell
from rohil.plan import Setup, make_setup
from rohil.progress import progress
from rohil_calibration.board import SQUARE_M, Board
from rohil_calibration.poses import calibration_task
from rohil_calibration.procedure import calibrate_camera
from rohil_calibration.visit import POSES
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.printed import stage_picture
from rohil_workcell.bench import Bench, load_bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.pose import Pose
from rohil_workcell.safety import Limits
from rohil_workcell.task import Placement, View


def calibrate(name: str, arguments: Arguments, out: Path | None) -> dict[str, object]:
    bench, simulated = load_bench(arguments.bench), arguments.robot == "sim"
    if name not in bench.cameras:
        raise InputError(unknown("camera", name, bench.cameras))
    camera = bench.cameras[name]
    if simulated and camera.serial:
        raise InputError(f"{arguments.bench}: cameras.{name} has a serial, so it is real; add --robot real")
    camera = camera.model_copy(update={"calibration": out or camera.calibration or Path("calibration", name)})
    board = Board(bench.board_square_m or SQUARE_M)

    if simulated:
        stage = stage_picture(bench, name, board.picture(), board.size_m)
        setup = _setup(name, arguments, stage.bench, stage.start)
    else:  # The first set-up only serves to read where the user has put the arm.
        setup = _setup(name, arguments, bench, Pose())
        with open_panda(setup, Limits.of(setup.task, Pose())) as arm:
            setup = _setup(name, arguments, bench, arm.state().pose)
    world = MujocoWorld(setup.task, setup.bench, prints=[stage.printed]) if simulated else None
    with (
        open_workcell(setup, pictures=newest_pictures, world=world) as (cell, cameras),
        progress("poses", POSES) as show,
    ):
        calibration = calibrate_camera(
            name,
            camera,
            replace(cell, scene=None),
            setup.task,
            cameras[name],
            board,
            lambda reached: show(reached.done, f"{reached.corners} corners"),
        )
    pose, residuals = Placement.of(calibration.pose).model_dump(), calibration.residuals.model_dump()
    return {"folder": str(camera.calibration), **pose, **residuals}


def _setup(name: str, arguments: Arguments, bench: Bench, start: Pose) -> Setup:
    """In the base frame, and with the camera as it is, whatever calibration it had."""
    task = calibration_task(start, "usb_insertion").model_copy(update={"cameras": {name: View()}})
    raw = {name: bench.cameras[name].model_copy(update={"calibration": None})}
    bare = bench.model_copy(update={"task_frame": Placement.of(Pose()), "cameras": raw, "markers": {}})
    return make_setup(arguments, task, bare)

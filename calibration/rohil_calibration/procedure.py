"""Calibrating one camera, from the first move to the files."""

from collections.abc import Callable
from dataclasses import replace

from rohil_calibration.board import Board
from rohil_calibration.calibration import Calibration, Lens, check_writable, save_calibration
from rohil_calibration.report import report_png
from rohil_calibration.solve import solve
from rohil_calibration.visit import Progress, collect
from rohil_workcell.bench import CameraSetup
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Camera
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.task import Task


def calibrate_camera(
    name: str,
    setup: CameraSetup,
    cell: Workcell,
    task: Task,
    camera: Camera,
    board: Board,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Calibration:
    """Visit, solve, and save in `setup.calibration`. See `collect` for the devices.

    The frames may be a whole multiple of `setup.resolution`, as a coarse simulated camera's must be.
    """
    if setup.calibration is None:
        raise InputError(f"cameras.{name}.calibration is missing from the bench; it names the folder to write")
    check_writable(setup.calibration)
    try:
        solution = solve(collect(cell, task, camera, setup.mount, board, on_progress), setup)
        calibration = replace(solution.calibration, lens=_at_resolution(solution.calibration.lens, setup))
    except (InputError, DeviceError) as error:
        raise type(error)(f"camera {name}: {error}") from None
    save_calibration(setup.calibration, name, calibration, report_png(name, solution))
    return calibration


def _at_resolution(lens: Lens, setup: CameraSetup) -> Lens:
    (width, height), factor = setup.resolution, lens.resolution[0] // setup.resolution[0]
    if lens.resolution != (factor * width, factor * height):
        given = "{}×{}".format(*lens.resolution)
        raise InputError(f"it gives {given} images, but the bench's resolution is {width}×{height}")
    return lens.resized(setup.resolution)

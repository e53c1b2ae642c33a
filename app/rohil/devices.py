"""Opening the devices that a set-up names. Hardware libraries are imported only when they are needed."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from rohil.plan import Setup
from rohil_calibration.calibration import load_calibration
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.operator import ScriptedOperator
from rohil_sim.printed import Printed
from rohil_sim.workcell import ScriptedTeleop, SimulatedCamera
from rohil_workcell.clock import WallClock
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Camera, Teleop
from rohil_workcell.errors import InputError
from rohil_workcell.safety import TICK_S, Limits, SafeArm
from rohil_workcell.views import CroppedCamera

Pictures = Callable[[Mapping[str, Camera]], Sequence[np.ndarray]]
"""What the operator's window shows, given the whole-frame cameras."""


def build_world(setup: Setup, limits: Limits | None = None) -> MujocoWorld:
    prints, places = [], setup.bench.simulation.markers
    for name in sorted(places.keys() & setup.bench.markers.keys()):
        from rohil_calibration.printing import MARGIN_FACTOR, marker_picture

        marker = setup.bench.markers[name]
        prints.append(Printed(marker_picture(marker.id), (MARGIN_FACTOR * marker.size_m,) * 2, places[name].pose))
    world = MujocoWorld(setup.task, setup.bench, limits, prints, setup.simulator)
    world.relight(next(iter(setup.lights.values()), None), setup.shift)
    return world


def simulated_cameras(world: MujocoWorld, setup: Setup) -> dict[str, Camera]:
    return {name: _calibrated(SimulatedCamera(world, name), name, setup) for name in setup.cameras}


@contextmanager
def open_realsenses(setup: Setup) -> Iterator[dict[str, Camera]]:
    from rohil_workcell.drivers.realsense import RealSenseCamera

    with ExitStack() as stack:
        raw = {
            name: stack.enter_context(closing(RealSenseCamera(name, setup.bench.cameras[name])))
            for name in setup.cameras
        }
        yield {name: _calibrated(camera, name, setup) for name, camera in raw.items()}


def open_cameras(setup: Setup) -> AbstractContextManager[dict[str, Camera]]:
    """Without the arm."""
    if setup.robot == "real":
        return open_realsenses(setup)
    return nullcontext(simulated_cameras(build_world(setup), setup))


@contextmanager
def open_panda(setup: Setup, limits: Limits) -> Iterator[SafeArm]:
    from rohil_workcell.drivers.panda import PandaDriver

    with closing(PandaDriver(str(setup.robot_ip), limits, setup.bench.payload)) as driver:
        arm = SafeArm(driver, limits, time.monotonic)
        try:
            yield arm
        finally:
            arm.trip("shutting down")


@contextmanager
def open_workcell(
    setup: Setup, limits: Limits | None = None, pictures: Pictures | None = None, world: MujocoWorld | None = None
) -> Iterator[tuple[Workcell, dict[str, Camera]]]:
    """All devices in this process, without ROS; and its cameras again, uncropped."""
    if setup.teleop == "console":
        raise InputError("teleop is console, which only a launched graph has; choose keyboard or spacemouse")
    task, frame = setup.task, setup.bench.task_frame.pose
    limits = limits or Limits.of(task, frame)
    with ExitStack() as stack:
        teleop: Teleop | None = None
        if setup.robot == "real":
            arm, cameras = stack.enter_context(open_panda(setup, limits)), stack.enter_context(open_realsenses(setup))
            cell = Workcell(arm, {}, WallClock(task.period_s, partial(_tick_for, arm)), frame)
        else:
            world = world or build_world(setup, limits)
            cameras = simulated_cameras(world, setup)
            cell = Workcell(
                world.arm, {}, _Paced(world, task.period_s) if setup.attended else world, frame, scene=world
            )
            if setup.teleop == "scripted":
                teleop = ScriptedTeleop(world, ScriptedOperator(task, setup.seed, frame))
        views = {name: CroppedCamera(cameras[name], view) for name, view in task.cameras.items()}
        if setup.attended:
            from rohil_workcell.drivers.station import Station, StationTeleop

            station = Station(setup.bench.operator_facing_deg, spacemouse=setup.teleop == "spacemouse")
            shown = partial(pictures, cameras) if pictures else partial(newest_pictures, views)
            teleop = StationTeleop(stack.enter_context(closing(station)), shown)
        yield replace(cell, cameras=views, mounts=setup.mounts(), teleop=teleop, attended=setup.attended), cameras


def newest_pictures(cameras: Mapping[str, Camera]) -> list[np.ndarray]:
    return [frame.color for camera in cameras.values() if (frame := camera.read())]


def _calibrated(camera: Camera, name: str, setup: Setup) -> Camera:
    calibration = load_calibration(name, setup.bench.cameras[name])
    if calibration is None:
        return camera
    from rohil_calibration.camera import CalibratedCamera

    return CalibratedCamera(camera, calibration)


def _tick_for(arm: SafeArm, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        arm.tick()
        time.sleep(min(left, TICK_S))


class _Paced:
    """Simulated time, no faster than the wall's."""

    def __init__(self, world: MujocoWorld, period_s: float) -> None:
        self.now, self._clocks = world.now, (world, WallClock(period_s))

    def wait_period(self) -> None:
        for clock in self._clocks:
            clock.wait_period()

"""What the rest of the stack may assume of any arm and any camera, simulated or real."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pytest

from rigs.realsense import RealSenseRig
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.workcell import SimulatedCamera
from rohil_workcell.bench import load_bench
from rohil_workcell.devices import ArmCommand, ArmDriver, Grip
from rohil_workcell.drivers.realsense import RealSenseCamera
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, TRIP_SPEED_M_S, SafeArm
from rohil_workcell.task import load_task

STEP = np.array([0.02, -0.02, 0.01, 0, 0, 0.2])


@dataclass
class ArmUnderTest:
    driver: ArmDriver
    arm: SafeArm
    tick: Callable[[], None]
    now: Callable[[], float]
    """The physics' own time."""

    def run(self, seconds, command=None):
        """Returns the physics' time and the state after each tick."""
        end, trace = self.now() + seconds, []
        while self.now() < end:
            if command:
                self.arm.command(command)
            self.tick()
            trace.append((self.now(), self.arm.state()))
        return trace


@pytest.fixture
def world():
    return MujocoWorld(load_task("usb_insertion"), load_bench(None))


@pytest.fixture(params=["simulated", "real"])
def bench(request, limits):
    if request.param == "simulated":
        world = request.getfixturevalue("world")
        return ArmUnderTest(world.driver, world.arm, world.tick, world.now)
    robot, driver = request.getfixturevalue("robot"), request.getfixturevalue("driver")
    arm = SafeArm(driver, limits, robot.now)
    return ArmUnderTest(driver, arm, lambda: arm.tick() or time.sleep(TICK_S), robot.now)


@pytest.fixture(params=["simulated", "real"])
def view(request, eventually):
    """A camera of 128 × 128 pixels, its clock, and a way to let time pass."""
    if request.param == "simulated":
        world = request.getfixturevalue("world")
        yield SimulatedCamera(world, "wrist"), world.now, world.wait_period
        return
    with (
        RealSenseRig(resolution=(128, 128)) as rig,
        closing(RealSenseCamera("wrist", rig.setup, rig.context)) as camera,
    ):
        eventually(camera.read)
        yield camera, time.time, lambda: None


def test_an_arm_reports_its_tool_before_it_is_started(bench):
    state = bench.driver.state()
    np.testing.assert_allclose(state.pose.position, [0.5, 0, 0.12], atol=1e-3)
    np.testing.assert_allclose(state.pose.rotation, np.diag([1, -1, -1]), atol=1e-3)
    np.testing.assert_allclose(state.pose.rotation @ state.pose.rotation.T, np.eye(3), atol=1e-9)
    np.testing.assert_allclose([state.twist, state.wrench], np.zeros((2, 6)), atol=0.01)
    assert state.joints.shape == (7,)
    assert 0 < state.gripper < 1


def test_an_arm_ignores_commands_until_enabled_and_then_does_not_jump(bench):
    before = bench.arm.state()
    bench.run(0.1, ArmCommand(before.pose.moved(STEP), Grip.OPEN))
    bench.arm.enable()
    trace = bench.run(0.3)
    assert max(state.pose.distance_to(before.pose)[0] for _, state in trace) < 5e-4
    after = bench.arm.state()
    assert (after.fault, after.gripper) == ("", pytest.approx(before.gripper, abs=0.02))
    assert after.stamp > before.stamp


def test_an_arm_reaches_a_target_and_its_twist_adds_up_to_the_way(bench):
    bench.arm.enable()
    start = bench.arm.state().pose
    times, states = zip(*bench.run(1.2, ArmCommand(start.moved(STEP))), strict=True)
    metres, radians = states[-1].pose.distance_to(start.moved(STEP))
    assert metres < 0.005
    assert radians < 0.04
    way = np.diff(times) @ np.array([state.twist for state in states[1:]])
    assert np.linalg.norm(way[:3] - STEP[:3]) < 0.3 * np.linalg.norm(STEP[:3])
    assert way[5] == pytest.approx(STEP[5], rel=0.3)


def test_a_far_target_moves_an_arm_slowly(bench):
    bench.arm.enable()
    trace = bench.run(0.6, ArmCommand(Pose(np.array([-2.0, 2, 2]))))
    assert 0.03 < max(np.linalg.norm(state.twist[:3]) for _, state in trace) < TRIP_SPEED_M_S
    assert bench.arm.state().fault == ""


def test_a_trip_stops_an_arm_and_leaves_its_gripper(bench):
    bench.arm.enable()
    before = bench.arm.state()
    bench.run(0.1, ArmCommand(before.pose.moved(STEP)))
    bench.arm.command(ArmCommand(Pose(np.full(3, np.nan)), Grip.OPEN))
    tripped = bench.arm.state()
    bench.run(0.5)
    assert tripped.fault
    assert bench.arm.state().pose.distance_to(tripped.pose)[0] < 0.005
    assert bench.arm.state().gripper == pytest.approx(before.gripper, abs=0.02)


def test_a_gripper_opens_and_closes(bench, eventually):
    bench.arm.enable()
    bench.arm.command(ArmCommand(grip=Grip.OPEN))
    eventually(lambda: bench.tick() or bench.arm.state().gripper > 0.95)
    bench.arm.command(ArmCommand(grip=Grip.CLOSE))
    eventually(lambda: bench.tick() or bench.arm.state().gripper < 0.7)


def test_a_frame_is_rgb_with_depth_in_metres_and_a_pinhole_matrix(view):
    frame = view[0].read()
    assert (frame.color.shape, frame.color.dtype) == ((128, 128, 3), np.uint8)
    assert (frame.depth.shape, frame.depth.dtype) == ((128, 128), np.float32)
    assert 0.02 < np.median(frame.depth) < 1
    assert frame.depth.min() >= 0
    focal = frame.intrinsics[0, 0]
    assert 64 < focal < 256
    np.testing.assert_allclose(frame.intrinsics, [[focal, 0, 63.5], [0, focal, 63.5], [0, 0, 1]])


def test_a_later_frame_is_stamped_by_the_clock_and_leaves_the_earlier_intact(view, eventually):
    camera, now, wait = view
    first, since = camera.read(), now()
    color = first.color.copy()
    eventually(lambda: wait() or camera.read().stamp > since)
    later = camera.read()
    assert later.stamp <= now()
    assert not np.array_equal(later.color, color)
    assert np.array_equal(first.color, color)

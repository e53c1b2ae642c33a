"""The Panda driver, on real franky against a protocol simulator."""

import os
import threading
import time
from contextlib import closing
from pathlib import Path

import franky
import numpy as np
import pytest

from rigs.panda import TOOL
from rohil_workcell.bench import Payload
from rohil_workcell.devices import ArmCommand, Grip
from rohil_workcell.drivers import panda
from rohil_workcell.drivers.panda import PandaDriver, realtime_config
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, TRIP_SPEED_M_S, SafeArm

ASIDE = TOOL.moved(np.array([0, 0.03, 0, 0, 0, 0]))
FAR = TOOL.moved(np.array([0, 1.0, 0, 0, 0, 0]))


def run(robot, seconds, each_tick=lambda: None):
    """Let simulated time pass, calling `each_tick` by the wall's time as a node would."""
    end = robot.now() + seconds
    while robot.now() < end:
        each_tick()
        time.sleep(TICK_S)


def steer(robot, arm, target, seconds):
    run(robot, seconds, lambda: (arm.command(ArmCommand(target)), arm.tick()))


def metres_from(robot, pose):
    return robot.tool_pose().distance_to(pose)[0]


@pytest.fixture
def arm(driver, limits):
    arm = SafeArm(driver, limits, time.time)
    arm.enable()
    return arm


def test_before_start_it_follows_a_guided_arm_and_commands_nothing(robot, driver, eventually):
    driver.set_target(FAR)
    driver.grip(Grip.OPEN)
    robot.guide(ASIDE)
    eventually(lambda: driver.state().pose.distance_to(ASIDE)[0] < 1e-4)
    assert driver.state().fault
    assert abs(driver.state().stamp - time.time()) < 5
    assert not robot.in_control()
    assert driver.success_rate() == 0
    driver.start()
    run(robot, 0.3)
    assert metres_from(robot, ASIDE) < 5e-4
    assert robot.received()["grips"] == []
    assert driver.success_rate() == 1


def test_start_sets_the_payload_and_reflexes_just_above_the_limits(robot, limits):
    payload = Payload(mass_kg=0.02, center_m=(0.04, 0, 0.05))
    with closing(PandaDriver(robot.address, limits, payload)) as driver:
        driver.start()
    received = robot.received()
    assert (received["mass_kg"], received["center_m"]) == (0.02, [0.04, 0, 0.05])
    ratios = np.array(received["wrench"]) / np.repeat([limits.force_n, limits.torque_nm], 3)
    assert ((ratios > 1) & (ratios <= 2)).all()
    assert min(received["joints_nm"][:4]) > 0.6 * limits.force_n
    assert not robot.in_control()


@pytest.mark.parametrize("tool_from_k", [Pose(), Pose.from_vector([0.02, -0.05, 0.1, 0.3, 0, 1])])
def test_the_wrench_is_what_acts_on_the_tool_in_base_axes(robot, driver, eventually, tool_from_k):
    wrench = [3, -5, 8, 0.4, 0.2, -0.7]
    robot.guide(TOOL.moved(np.array([0, 0, 0, 0.2, 0.1, 0.6])))
    robot.shift_stiffness_frame(tool_from_k)
    robot.push(wrench)
    eventually(lambda: driver.state().wrench.any())
    np.testing.assert_allclose(driver.state().wrench, wrench, atol=1e-3)


def test_the_error_clip_alone_keeps_a_far_target_slow(robot, driver):
    driver.start()
    driver.set_target(FAR)
    run(robot, 0.7)
    assert 0.1 < robot.peak_speed() < TRIP_SPEED_M_S


def test_under_safe_arm_a_far_target_stays_slow_and_in_the_box(robot, arm, limits):
    elbow = arm.state().joints[2]
    far = TOOL.moved(np.array([1, 1, -1, 0, 0, 2]))
    steer(robot, arm, far, 1.5)
    assert arm.state().fault == ""
    assert robot.peak_speed() < TRIP_SPEED_M_S
    assert metres_from(robot, limits.clamp(far)) < 0.006
    assert abs(arm.state().joints[2] - elbow) < 0.15


@pytest.mark.parametrize(
    ("cause", "cure", "named"),
    [
        (lambda robot: robot.reflex(), lambda robot: None, "cartesian_reflex"),
        (lambda robot: robot.user_stop(), lambda robot: robot.user_stop(False), "User Stop"),
        (lambda robot: robot.drop_link(), lambda robot: robot.restore_link(), "stopped updating"),
    ],
    ids=["reflex", "user stop", "lost link"],
)
def test_a_fault_waits_for_enable_and_recovery_does_not_jump(robot, arm, eventually, cause, cure, named):
    steer(robot, arm, ASIDE, 0.15)
    cause(robot)
    fault = eventually(lambda: arm.tick() or arm.state().fault)
    assert named in fault
    assert "\n" not in fault
    cure(robot)
    steer(robot, arm, ASIDE, 0.1)
    assert not robot.in_control()
    elsewhere = TOOL.moved(np.array([0, -0.03, 0, 0, 0, 0]))
    robot.guide(elsewhere)
    arm.enable()
    run(robot, 0.3, arm.tick)
    assert arm.state().fault == ""
    assert metres_from(robot, elsewhere) < 5e-4
    assert robot.received()["grips"] == []
    steer(robot, arm, TOOL, 0.4)
    assert metres_from(robot, elsewhere) > 0.005


def test_start_is_refused_while_the_user_stop_is_pressed(robot, driver, eventually):
    robot.user_stop()
    eventually(lambda: "user stop" in driver.state().fault)
    with pytest.raises(DeviceError, match="user stop"):
        driver.start()


def test_with_the_cable_out_calls_return_and_start_gives_up(robot, driver, eventually, monkeypatch):
    driver.start()
    robot.drop_link()
    eventually(lambda: driver.state().fault)
    driver.set_target(ASIDE)
    driver.grip(Grip.OPEN)
    with monkeypatch.context() as impatient:
        impatient.setattr(panda, "ANSWER_S", 0.3)
        impatient.setattr(panda, "HANG_UP_S", 0.1)
        with pytest.raises(DeviceError, match="no answer"):
            driver.start()
    assert driver.state().fault
    robot.restore_link()
    driver.start()
    run(robot, 0.2)
    assert driver.state().fault == ""
    assert robot.received()["grips"] == []


def test_silence_shows_while_idle_too(robot, driver, eventually):
    robot.drop_link()
    eventually(lambda: "stopped updating" in driver.state().fault)
    robot.restore_link()


def test_a_target_that_is_not_finite_is_a_fault(robot, driver):
    driver.start()
    driver.set_target(Pose(np.full(3, np.nan)))
    driver.set_target(ASIDE)
    run(robot, 0.2)
    assert "not finite" in driver.state().fault
    assert metres_from(robot, TOOL) < 5e-4


@pytest.mark.parametrize("interruption", ["reflex", "start", "stay", "close"])
def test_a_queued_grip_does_not_outlive_an_interruption(robot, driver, eventually, interruption):
    driver.start()
    driver.grip(Grip.CLOSE)
    eventually(lambda: robot.received()["grips"])
    driver.grip(Grip.OPEN)
    {
        "reflex": robot.reflex,
        "start": driver.start,
        "stay": lambda: driver.grip(Grip.STAY),
        "close": driver.close,
    }[interruption]()
    eventually(lambda: robot.finger_width() < 0.002)
    run(robot, 0.35)
    if interruption == "reflex":
        driver.start()
        run(robot, 0.1)
    assert robot.received()["grips"] == ["grasp"]


def test_a_grip_waits_for_the_one_under_way_and_repeats_are_dropped(robot, driver, eventually):
    driver.start()
    run(robot, 1.5, lambda: driver.grip(Grip.CLOSE))
    driver.grip(Grip.OPEN)
    eventually(lambda: len(robot.received()["grips"]) > 1)
    driver.grip(Grip.CLOSE)
    eventually(lambda: len(robot.received()["grips"]) > 2)
    assert robot.received()["grips"] == ["grasp", "move", "grasp"]


def test_a_version_mismatch_names_both_builds(robot, limits):
    robot.set_server_version(5)
    with pytest.raises(DeviceError, match=r"libfranka.*server version: 5.*Panda.*libfranka-0\.9\.2.*FR3"):
        PandaDriver(robot.address, limits, Payload())


def test_only_loopback_is_excused_from_real_time():
    assert realtime_config("127.0.0.1") == franky.RealtimeConfig.Ignore
    assert realtime_config("192.0.2.1") == franky.RealtimeConfig.Enforce
    with pytest.raises(DeviceError, match="robot_ip"):
        realtime_config("")


@pytest.mark.skipif(Path("/sys/kernel/realtime").exists(), reason="this kernel would be accepted")
def test_an_ordinary_kernel_is_refused_where_real_time_is_enforced(robot, limits, monkeypatch):
    monkeypatch.setattr(panda, "realtime_config", lambda _: franky.RealtimeConfig.Enforce)
    with pytest.raises(DeviceError, match="real-time kernel"):
        PandaDriver(robot.address, limits, Payload())


def test_the_control_thread_alone_keeps_the_priority_that_connecting_gives(robot, limits, monkeypatch):
    connect = franky.Robot

    def connect_and_reschedule(*arguments, **options):
        connected = connect(*arguments, **options)
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # A policy that needs no privilege.
        return connected

    def threads():
        return {int(task.name) for task in Path("/proc/self/task").iterdir()}

    def policies():
        return [os.sched_getscheduler(thread) for thread in threads() - others]

    others = threads() - {threading.get_native_id()}  # Mesa's threads, left by earlier tests, have that policy too.
    monkeypatch.setattr(franky, "Robot", connect_and_reschedule)
    with closing(PandaDriver(robot.address, limits, Payload())) as driver:
        idle = policies().count(os.SCHED_BATCH)
        driver.start()
        assert (idle, policies().count(os.SCHED_BATCH)) == (0, 1)

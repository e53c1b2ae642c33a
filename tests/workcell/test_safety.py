import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigs.cell import make_env
from rigs.cli import usb_task
from rohil_sim.mujoco.arm import tool_jacobian
from rohil_sim.mujoco.world import MujocoWorld
from rohil_workcell import panda
from rohil_workcell.bench import load_bench
from rohil_workcell.devices import ArmCommand, Grip
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose
from rohil_workcell.safety import COMMAND_TIMEOUT_S, TICK_S, Limits


@pytest.fixture
def world():
    world = MujocoWorld(usb_task(), load_bench(None))
    world.arm.enable("me")
    return world


def drive(world, command, seconds, commander="me"):
    for _ in range(round(seconds / TICK_S)):
        if command:
            world.arm.command(command, commander)
        world.tick()
    return world.arm.state()


def offset(world, *delta):
    return ArmCommand(world.arm.state().pose.moved(np.pad(np.array(delta, float), (0, 6 - len(delta)))))


def drift_m(world, command, commander="me"):
    before = world.arm.state().pose
    return before.distance_to(drive(world, command, 1, commander).pose)[0]


def test_it_starts_disarmed_and_arming_does_not_move_it():
    world = MujocoWorld(usb_task(), load_bench(None))
    assert drift_m(world, offset(world, 0.03), "") < 1e-5
    world.arm.enable()
    assert drift_m(world, None) < 1e-5


def test_a_far_target_ends_at_the_box(world):
    end = drive(world, offset(world, 5, -5, 5, 0, 0, 2), 3)
    np.testing.assert_allclose(end.pose.position, [0.54, -0.04, 0.135], atol=3e-4)
    assert np.degrees(world.arm.state().pose.distance_to(usb_task().reset.pose.pose)[1]) == pytest.approx(20, abs=0.5)
    assert not end.fault


def test_without_commands_it_holds_and_stops_pushing(world):
    assert drive(world, offset(world, 0.015, 0, -1), 2).wrench[2] > 15
    assert abs(drive(world, None, COMMAND_TIMEOUT_S + 0.4).wrench[2]) < 5


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_target_that_is_not_finite_trips_it_and_the_gripper_stays_shut(world, bad):
    world.arm.command(ArmCommand(Pose(np.array([bad, 0, 0])), Grip.OPEN), "me")
    assert drift_m(world, ArmCommand(offset(world, 0.03).target, Grip.OPEN)) < 1e-5
    assert "not finite" in world.arm.state().fault
    assert world.arm.state().gripper < 0.25


def test_it_obeys_one_commander_at_a_time(world):
    with pytest.raises(DeviceError, match="another commander"):
        world.arm.enable("other")
    assert drift_m(world, offset(world, 0.03), "other") < 1e-5
    world.arm.enable("other")
    assert drift_m(world, offset(world, 0.03), "me") < 1e-5
    assert drift_m(world, offset(world, 0.03), "other") > 0.02


def test_a_blow_trips_it_and_recovery_forgets_the_old_goal(world):
    drive(world, offset(world, 0.03), 0.1)
    world.data.qvel[0] = 1
    assert "the tool moved at" in drive(world, None, 0.02).fault
    drive(world, None, 2)
    world.arm.enable("me")
    assert drift_m(world, None) < 1e-4


def test_a_tripped_arm_that_is_pushed_away_does_not_spring_back(world):
    world.arm.trip("for the test")
    world.data.body("tool").xfrc_applied[0] = 30
    pushed = drive(world, None, 1).pose
    world.data.body("tool").xfrc_applied[0] = 0
    assert pushed.position[0] > 0.56
    assert drive(world, None, 2).pose.position[0] > pushed.position[0] - 0.011


def test_it_refuses_to_arm_outside_the_box():
    task, bench = usb_task(), load_bench(None)
    world = MujocoWorld(task, bench, Limits.of(task, bench.task_frame.pose.moved(np.array([0.2, 0, 0, 0, 0, 0]))))
    with pytest.raises(DeviceError, match="16 cm and 0° outside the safety box"):
        world.arm.enable()
    assert drift_m(world, offset(world, 0.2), "") < 1e-5


def test_it_trips_before_a_joint_limit_and_can_back_out():
    task = usb_task(safety={"low_m": (-0.4, -0.4, 0.015), "high_m": (0.4, 0.4, 0.4)})
    world = MujocoWorld(task, load_bench(None))
    world.arm.enable("me")
    state = drive(world, offset(world, -0.4, 0, 0.1), 6)
    assert "joint 4" in state.fault
    assert state.joints[3] > panda.JOINT_LOWER_RAD[3] + 0.05
    world.arm.enable("me")
    assert drift_m(world, offset(world, 0.05)) > 0.04


def test_a_drifting_elbow_trips_it(world):
    for _ in range(1500):
        elbow_swing = np.linalg.svd(tool_jacobian(world.model, world.data))[2][6]
        world.data.qfrc_applied[:7] += 25 * elbow_swing * np.sign(elbow_swing[2])
        world.tick()
    assert world.arm.state().fault == "the elbow drifted"


moves = st.tuples(
    st.lists(st.floats(-1, 1), min_size=6, max_size=6),
    st.sampled_from([0.01, 0.1, 10.0]),
    st.booleans(),
    st.integers(1, 120),
)


@settings(max_examples=60)
@given(st.integers(0, 1000), st.lists(moves, min_size=6, max_size=12))
def test_no_commands_and_no_reset_pass_the_speed_or_force_limit(seed, sequence):
    env = make_env()
    env.reset(seed=seed)
    world, peaks, tick = env.cell.scene, [], env.cell.scene.tick

    def measured_tick():
        tick()
        state = world.driver.state()
        peaks.append((np.linalg.norm(state.twist[:3]), np.linalg.norm(state.wrench[:3])))

    world.tick = measured_tick
    for direction, reach, press_down, ticks in sequence:
        command = offset(world, *(np.array(direction) * reach - [0, 0, press_down * reach, 0, 0, 0]))
        drive(world, command, ticks * TICK_S, "")
    env.reset()
    speed, force = np.max(peaks, axis=0)
    assert speed < 0.25
    assert force < env.task.safety.max_force_n

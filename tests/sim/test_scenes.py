"""The memory slot, the circuit breaker and table wiping, on real MuJoCo."""

import numpy as np
import pytest

from rigs.cell import simulated_workcell
from rigs.docs import blocks
from rohil_policies.hil.rollout import rollout
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.scenes import SCENES, breaker, wiping
from rohil_workcell.bench import load_bench
from rohil_workcell.devices import ArmCommand
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.pose import Pose
from rohil_workcell.task import load_task

NEW_TASKS = ["ram_insertion", "circuit_breaker", "table_wiping"]


def world_of(name):
    world = MujocoWorld(load_task(name), load_bench(None))
    world.arm.enable()
    return world


def move_tip(world, name, *places_mm, yaw_deg=0, periods=12):
    """Through places in the task frame, where the fixture of an unshuffled world stands."""
    upright = Pose.from_vector([0, 0, 0, 0, 0, np.radians(yaw_deg)]).rotation @ np.diag([1.0, -1, -1])
    for place in places_mm:
        tip = Pose(np.array([0.5, 0, 0.05]) + np.divide(place, 1000), upright)
        for _ in range(periods):
            world.arm.command(ArmCommand(tip @ Pose(-np.array(SCENES[name].tip_m))))
            world.wait_period()
    assert not world.arm.state().fault


@pytest.mark.parametrize("name", NEW_TASKS)
def test_the_operator_does_each_task_and_the_reset_comes_free_unaided(name, caplog):
    task = load_task(name).model_copy(update={"cameras": {}})
    assert task.tip_m == SCENES[name].tip_m
    env = WorkcellEnv(task, simulated_workcell(task, "scripted"))
    episodes = [rollout(env, lambda _: np.zeros(6), "demonstrate", None if index else 0) for index in range(4)]
    assert all(episode.succeeded and 15 < len(episode) < 90 for episode in episodes)
    assert "frees the tool" not in caplog.text
    env.reset()
    assert not env.cell.scene.succeeded()


@pytest.mark.parametrize("role", ["demonstrate", "supervise"])
def test_the_operator_teaches_the_documented_task_its_own_goal(role, tmp_path):
    (tmp_path / "park.yaml").write_text(*blocks("teach.md#your-own-task", "yaml"))
    task = load_task(tmp_path / "park.yaml").model_copy(update={"cameras": {}, "episode_steps": 200})
    env = WorkcellEnv(task, simulated_workcell(task, "scripted"))
    assert all(rollout(env, lambda _: np.zeros(6), role, seed).succeeded for seed in range(3))
    assert not env.cell.scene.succeeded()


@pytest.mark.parametrize(
    ("x_mm", "y_mm", "yaw_deg", "enters"),
    [(0, 0, 0, True), (1, 0, 0, True), (2.5, 0, 0, False), (0, 2, 0, False), (0, 0, 4, False)],
)
def test_the_module_enters_only_when_all_its_length_is_lined_up(x_mm, y_mm, yaw_deg, enters):
    world = world_of("ram_insertion")
    move_tip(world, "ram_insertion", (x_mm, y_mm, 3), (x_mm, y_mm, -10), yaw_deg=yaw_deg)
    assert world.succeeded() == enters


@pytest.mark.parametrize(("lifted_to_mm", "latches"), [(-3, False), (8, True)])
def test_the_lever_springs_back_unless_it_is_lifted_past_its_latch(lifted_to_mm, latches):
    world = world_of("circuit_breaker")
    move_tip(world, "circuit_breaker", (0, 21, -10.5), (0, 7, -10.5), (0, 7, lifted_to_mm))
    assert world.sight().joints[0] > breaker.OFF_RAD + 0.15
    move_tip(world, "circuit_breaker", (0, 7, -10.5))
    assert world.succeeded() == latches
    assert world.sight().joints[0] == pytest.approx(breaker.ON_RAD if latches else breaker.OFF_RAD, abs=0.03)


def test_a_hook_beside_the_lever_meets_the_guard():
    world = world_of("circuit_breaker")
    move_tip(world, "circuit_breaker", (5, 21, -10.5), (5, 7, -10.5))
    assert world.sight().part.position[1] - SCENES["circuit_breaker"].tip_m[1] > 0.0105


@pytest.mark.parametrize(("height_mm", "clears"), [(2, False), (-4, True)])
def test_marks_go_only_under_force(height_mm, clears):
    world = world_of("table_wiping")
    marks = world.sight().joints.reshape(-1, 3)[:, :2] * 1000
    route = [marks[0] - (14, 0), *marks]
    move_tip(world, "table_wiping", (*route[0], 2))
    move_tip(world, "table_wiping", *[(*place, height_mm) for place in route], periods=5)
    assert world.succeeded() == clears
    assert (world.sight().joints[2::3] == pytest.approx(0, abs=1e-6)) != clears


def test_a_mark_needs_both_pressing_and_rubbing():
    scene, joints = SCENES["table_wiping"], np.zeros(3)
    assert not scene.succeeded(np.zeros(6), scene.next_joints(joints, np.zeros(6), 20, 0))
    assert not scene.succeeded(np.zeros(6), scene.next_joints(joints, np.zeros(6), 2.9, 1))
    assert scene.succeeded(np.zeros(6), scene.next_joints(joints, np.zeros(6), 20, 2 * wiping.RUB_M))


def test_marks_lie_in_the_circle_and_a_straight_pass_clears_under_a_fifth_of_strokes():
    scene, rng = SCENES["table_wiping"], np.random.default_rng(0)
    strokes = np.array([scene.draw_joints(rng).reshape(-1, 3) for _ in range(300)])
    assert np.linalg.norm(strokes, axis=2).max() < wiping.CIRCLE_M - wiping.MARK_M
    on_the_bench = [
        offset.position + stroke @ offset.rotation.T for stroke in strokes for offset in [scene.draw_offset(rng)]
    ]
    assert np.mean(abs(np.array(on_the_bench)[..., 1]).max(axis=1) < wiping.REACH_M) < 0.2

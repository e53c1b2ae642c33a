import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from rigs.cell import simulated_workcell
from rigs.cli import usb_task
from rohil_policies.hil.rollout import rollout
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.scenes.insertion import USB_INSERTION
from rohil_workcell import panda
from rohil_workcell.bench import load_bench
from rohil_workcell.devices import ArmCommand
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.pose import Pose

# Each joint's axis and a point on it, with all joints at zero: a description independent of the model's.
SCREWS = [
    ((0, 0, 1), (0, 0, 0)),
    ((0, 1, 0), (0, 0, 0.333)),
    ((0, 0, 1), (0, 0, 0)),
    ((0, -1, 0), (0.0825, 0, 0.649)),
    ((0, 0, 1), (0, 0, 0)),
    ((0, -1, 0), (0, 0, 1.033)),
    ((0, 0, -1), (0.088, 0, 0)),
]
HALF = np.sqrt(0.5)
TOOL_AT_ZERO = np.array([[HALF, HALF, 0, 0.088], [HALF, -HALF, 0, 0], [0, 0, -1, 0.926 - 0.1034], [0, 0, 0, 1]])


def make_world(**simulation):
    bench = load_bench(None)
    return MujocoWorld(
        usb_task(), bench.model_copy(update={"simulation": bench.simulation.model_copy(update=simulation)})
    )


def press_in(world, offset):
    world.arm.enable()
    for height in (*[0.035] * 15, *np.linspace(0.035, 0.015, 30)):
        world.arm.command(ArmCommand(Pose(np.array([0.5, 0, 0.05 + height]) + offset, np.diag([1.0, -1, -1]))))
        world.wait_period()
    return world.succeeded()


def test_forward_kinematics_match_a_product_of_exponentials():
    world, rng = make_world(), np.random.default_rng(0)
    for joints in rng.uniform(panda.JOINT_LOWER_RAD, panda.JOINT_UPPER_RAD, (20, 7)):
        expected = np.eye(4)
        for (axis, point), angle in zip(SCREWS, joints, strict=True):
            twist = np.zeros((4, 4))
            twist[:3, :3], twist[:3, 3] = np.cross(np.eye(3), axis), -np.cross(axis, point)
            expected = expected @ expm(twist * angle)
        world.data.qpos[:7] = joints
        mujoco.mj_forward(world.model, world.data)
        world.driver.sense(0)
        assert_allclose(world.arm.state().pose.matrix, expected @ TOOL_AT_ZERO, atol=1e-9)


def test_the_stiffness_is_the_commanded_one():
    world = make_world()
    before = world.arm.state().pose.position
    world.data.body("tool").xfrc_applied[0] = 10
    for _ in range(20):
        world.wait_period()
    assert world.arm.state().pose.position[0] - before[0] == pytest.approx(10 / panda.STIFFNESS_N_PER_M, rel=0.03)


@pytest.mark.parametrize(
    ("offset_mm", "enters"), [((0, 0), True), ((1.2, 0), True), ((2.2, 0), False), ((0, 2.2), False)]
)
def test_the_plug_enters_only_within_clearance_and_chamfer(offset_mm, enters):
    assert press_in(make_world(), np.array([*offset_mm, 0]) / 1000) == enters


def test_the_plug_is_keyed():
    world = make_world()
    world._move("fixture", Pose.from_vector([0.5, 0, 0.05, 0, 0, np.pi]))
    assert not press_in(world, np.zeros(3))


def test_the_socket_moves_two_centimetres_and_ten_degrees():
    rng = np.random.default_rng(0)
    offsets = np.array([USB_INSERTION.draw_offset(rng).vector for _ in range(500)])
    assert_allclose(offsets.max(axis=0), [0.02, 0.02, 0, 0, 0, np.radians(10)], rtol=0.03)
    assert_allclose(offsets.min(axis=0), [-0.02, -0.02, 0, 0, 0, -np.radians(10)], rtol=0.03)


def test_depth_and_intrinsics_put_the_fixtures_face_where_it_is():
    world = make_world()
    frame = world.photograph("wrist")
    eye = world.arm.state().pose @ load_bench(None).simulation.cameras["wrist"].pose.pose
    u, v, _ = frame.intrinsics @ (point := (eye.inverse() @ Pose(np.array([0.51, 0.012, 0.05]))).position) / point[2]
    assert frame.depth[round(v), round(u)] == pytest.approx(point[2], abs=0.001)
    assert 0.5 < (frame.color.astype(float) - world.photograph("wrist").color).std() < 5


def test_a_delayed_camera_shows_the_past():
    late, prompt = make_world(camera_delay_s=(0.1, 0.1)), make_world()
    for world, periods in ((late, 4), (prompt, 3)):
        world.arm.enable()
        for _ in range(periods):
            world.arm.command(ArmCommand(world.arm.state().pose.moved(np.array([0.01, 0, 0, 0, 0, 0]))))
            world.wait_period()
    old, new = late.photograph("wrist"), prompt.photograph("wrist")
    assert old.stamp == pytest.approx(new.stamp)
    assert np.array_equal(old.color, new.color)


@pytest.fixture
def operated():
    task = usb_task(cameras={})
    return WorkcellEnv(task, simulated_workcell(task, "scripted"))


def test_the_operator_demonstrates_at_a_persons_pace(operated):
    episodes = [rollout(operated, lambda _: np.zeros(6), "demonstrate", seed) for seed in range(10)]
    assert all(episode.succeeded and episode.operator.all() for episode in episodes)
    assert 25 < np.mean([len(episode) for episode in episodes]) < 60


def test_the_operator_steps_in_late_and_lets_go_again(operated):
    control = rollout(operated, lambda _: np.array([0, 0, -0.1, 0, 0, 0]), "supervise", seed=0).operator
    assert control.argmax() >= 14
    assert (np.diff(control.astype(int)) == -1).any()
    assert not rollout(operated, lambda _: np.zeros(6), "watch", seed=0).operator.any()

"""One simulated bench: physics, the safe arm, cameras and the scene, on one clock."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import mujoco
import numpy as np

from rohil_sim.lighting.conditions import Lighting
from rohil_sim.mjcf import wxyz
from rohil_sim.model import PHYSICS_STEP_S, bench_mjcf
from rohil_sim.mujoco.arm import MujocoArm
from rohil_sim.mujoco.renderer import Renderer, pinhole
from rohil_sim.operator import Sight
from rohil_sim.panda import GRASP_N_PER_M
from rohil_sim.physics.remote import WorkerBenches
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_sim.printed import Printed
from rohil_sim.scenes import scene_for
from rohil_sim.sensor import noisy_color, noisy_depth
from rohil_sim.view import Shining, View
from rohil_workcell.bench import Bench
from rohil_workcell.devices import Frame
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, Limits, SafeArm
from rohil_workcell.task import Task

CLUTTER_RING_M = (0.05, 0.11)
SUBSTEPS = round(TICK_S / PHYSICS_STEP_S)


class MujocoWorld:
    """A `Scene`, and a `Clock` whose time passes only when it is waited for.

    Its state is MuJoCo's, whichever back end moves it.
    """

    def __init__(
        self,
        task: Task,
        bench: Bench,
        limits: Limits | None = None,
        prints: Sequence[Printed] = (),
        simulator: Simulator = MUJOCO,
    ) -> None:
        self._task, self._bench, self._scene = task, bench, scene_for(task)
        files = {f"print{index}.png": printed for index, printed in enumerate(prints)}
        pictures = {file: printed.png() for file, printed in files.items()}
        mjcf = bench_mjcf(self._scene, bench.simulation, files)
        self.model = mujoco.MjModel.from_xml_string(mjcf, pictures)
        self._engine = None if simulator.is_native else simulator.open(mjcf, self.model, 1, cameras=True)
        self.data = mujoco.MjData(self.model)
        self._past_data = mujoco.MjData(self.model)
        self._past: deque[np.ndarray] = deque(maxlen=1 + round(bench.simulation.camera_delay_s[1] / TICK_S))
        self._ticks = 0
        self._lighting: Lighting | None = None
        self._shift = 0.0
        self.sees_depth = True
        # The fixture's joints come last, and each has one coordinate.
        self._joints = slice(self.model.body("part").jntadr[0] + self.model.body("part").jntnum[0], None)
        self.driver = MujocoArm(self.model, self.data, self._scene.grasp_width_m, bench.simulation.wrench_bias_n)
        self.arm = SafeArm(self.driver, limits or Limits.of(task, bench.task_frame.pose), self.now)
        self.restart(0)

    def now(self) -> float:
        return self._ticks * TICK_S

    def wait_period(self) -> None:
        for _ in range(round(self._task.period_s / TICK_S)):
            self.tick()

    def tick(self) -> None:
        self.arm.tick()
        if self._engine:
            self._engine.advance(self.data, SUBSTEPS)
        else:
            mujoco.mj_step(self.model, self.data, SUBSTEPS)
        self._ticks += 1
        self.driver.sense(self.now())
        if self.data.qpos[self._joints].size:
            self._advance_scene()
        self._past.appendleft(self.data.qpos.copy())

    def relight(self, lighting: Lighting | None, shift: float) -> None:
        """It changes what cameras see, and nothing else."""
        self._lighting, self._shift = lighting, shift

    def restart(self, seed: int) -> None:
        self._begin_episode(seed)
        mujoco.mj_resetData(self.model, self.data)
        self._hold_part(Pose())
        self._set_joints(self._scene.draw_joints(self._rng))
        self.driver.place(self._bench.task_frame.pose @ self._task.reset.pose.pose, self._rng, self.now())
        self._past.extend([self.data.qpos.copy()] * (self._past.maxlen or 1))
        self.arm.forget()
        self.arm.tare()

    def shuffle(self, seed: int) -> None:
        self._begin_episode(seed)
        rng, simulation = self._rng, self._bench.simulation
        self._move("fixture", simulation.fixture.pose @ self._scene.draw_offset(rng))
        self._set_joints(self._scene.draw_joints(rng))
        slip = np.repeat([simulation.slip_m, np.radians(simulation.slip_deg)], 3)
        self._hold_part(Pose.from_vector(rng.uniform(-slip, slip)))
        for index in range(simulation.clutter):
            bearing, yaw = rng.uniform(0, 2 * np.pi, 2)
            place = rng.uniform(*CLUTTER_RING_M) * np.array([np.cos(bearing), np.sin(bearing)])
            self._move(f"clutter{index}", Pose.from_vector([*place + simulation.fixture.position_m[:2], 0, 0, 0, yaw]))
        mujoco.mj_kinematics(self.model, self.data)

    def succeeded(self) -> bool:
        return self.sight().succeeded

    def sight(self) -> Sight:
        part, fixture = _pose_of(self.data, "part"), _pose_of(self.data, "fixture")
        joints = self.data.qpos[self._joints].copy()
        return Sight(part, fixture, joints, self._scene.succeeded(self._scene.error(fixture.inverse() @ part), joints))

    def photograph(self, name: str) -> Frame:
        """What the named camera delivers now: the scene as it was one delay ago."""
        setup, optics = self._bench.cameras[name], self._bench.simulation.cameras[name]
        age = round(self._rng.uniform(*self._bench.simulation.camera_delay_s) / TICK_S)
        past = self._past_data
        past.qpos, past.mocap_pos, past.mocap_quat = self._past[age], self.data.mocap_pos, self.data.mocap_quat
        mujoco.mj_fwdKinematics(self.model, past)
        eye = (_pose_of(past, "tool") if setup.mount == "tool" else Pose()) @ optics.pose.pose
        aim, time_s = self._bench.simulation.fixture.pose.position, (self._ticks - age - self._first_tick) * TICK_S
        view, light = (
            View(eye, setup.resolution, optics.fov_deg),
            Shining(self._lighting, self._shift, aim, self._seed, time_s),
        )
        if isinstance(self._engine, WorkerBenches):
            color, depth = self._engine.picture(self.data, view, light, self.sees_depth)
        else:
            color, depth = self.renderer.picture(past, view, light, self.sees_depth)
        color = noisy_color(color, self._rng)
        # Drawn even when unused, so that the next frame's noise is the same with and without depth.
        depth_noise = self._rng.standard_normal(color.shape[:2], np.float32)
        depth = None if depth is None else noisy_depth(depth, depth_noise)
        intrinsics = pinhole(setup.resolution[0], setup.resolution[1], optics.fov_deg)
        return Frame(self.now() - age * TICK_S, color, depth, intrinsics)

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.model)

    def _begin_episode(self, seed: int) -> None:
        self._seed, self._first_tick, self._rng = seed, self._ticks, np.random.default_rng(seed)

    def _advance_scene(self) -> None:
        fixture, arm, joints = _pose_of(self.data, "fixture"), self.driver.state(), self.data.qpos[self._joints]
        error = self._scene.error(fixture.inverse() @ _pose_of(self.data, "part"))
        # The grasp's spring gives the true force, without the errors of the arm's own estimate.
        pressing_n = -GRASP_N_PER_M * self.data.qpos[self._joints.start - 1]
        sliding = fixture.rotation[:, :2].T @ arm.twist[:3]
        after = self._scene.next_joints(joints, error, pressing_n, float(np.linalg.norm(sliding)) * TICK_S)
        if after is not joints:
            self.data.qpos[self._joints], self.data.qvel[self._joints] = after, 0

    def _set_joints(self, joints: np.ndarray) -> None:
        """In the past too, as for the fixture: a late frame must not show the last episode."""
        self.data.qvel[self._joints] = 0
        for positions in (self.data.qpos, *self._past):
            positions[self._joints] = joints

    def _move(self, name: str, pose: Pose) -> None:
        index = self.model.body(name).mocapid[0]
        self.data.mocap_pos[index], self.data.mocap_quat[index] = pose.position, wxyz(pose)

    def _hold_part(self, offset: Pose) -> None:
        part = self.model.body("part")
        part.pos, part.quat, part.sameframe = offset.position, wxyz(offset), 0


def _pose_of(data: mujoco.MjData, name: str) -> Pose:
    body = data.body(name)
    return Pose(body.xpos.copy(), body.xmat.reshape(3, 3).copy())

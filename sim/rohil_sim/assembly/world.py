"""One assembly bench behind the safety layer: the `Scene`, `Clock` and `Objects` of a workcell."""

import mujoco
import numpy as np

from rohil_sim.assembly.model import TASK_FRAME, TICKS
from rohil_sim.assembly.noise import draw_errors
from rohil_sim.assembly.scene import AssemblyScene, States
from rohil_sim.mujoco.arm import MujocoArm
from rohil_workcell import panda
from rohil_workcell.assembly.env import SkillEnv, hand_of
from rohil_workcell.assembly.facts import Facts
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.control import Workcell
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, Limits, SafeArm


class AssemblyWorld:
    _facts: Facts
    _dropped: bool

    def __init__(self, job: Job, noisy: bool = False) -> None:
        self.job, self._noisy, self._scene = job, noisy, AssemblyScene(job, 1)
        self.model = self._scene.model
        self.data = data = mujoco.MjData(self.model)
        self._states = States(*(getattr(data, name)[None] for name in States._fields))
        self._ticks = 0
        self.driver = MujocoArm(self.model, data, grasp_m=0, bias_n=0)
        self.arm = SafeArm(self.driver, Limits.of(TASK, TASK_FRAME), self.now)
        self.cell = Workcell(self.arm, {}, self, TASK_FRAME, scene=self)
        self.restart(0)

    def env(self) -> SkillEnv:
        """Judged by the true poses. Each `reset` with a seed is a new start."""
        return SkillEnv(self.job, self.cell, self, self.succeeded)

    def now(self) -> float:
        return self._ticks * TICK_S

    def wait_period(self) -> None:
        for _ in range(TICKS):
            self.tick()

    def tick(self) -> None:
        self.arm.tick()
        mujoco.mj_step(self.model, self.data)
        self._ticks += 1
        self.driver.sense(self.now())
        if self._ticks % TICKS == 0:
            before, self._facts = self._facts, self.facts()
            self._dropped |= bool(self.job.dropped(before, self._facts)[0])
            self._scene.advance_threads(self._states, self._facts)

    def restart(self, seed: int) -> None:
        rng, names = np.random.default_rng(seed), (*self.job.part_names, *self.job.fixture_names)
        self._scene.stage(self.data, 0, rng)
        self._errors = dict(zip(names, draw_errors(len(names), self._noisy, rng), strict=True))
        self.driver.rest(self.now())
        self.arm.forget()
        self._facts = self.facts()
        self._dropped = False

    def shuffle(self, seed: int) -> None:
        """The hand's place is part of a start, so this restarts too."""
        self.restart(seed)

    def succeeded(self) -> bool:
        return not self._dropped and bool(self.job.succeeded(self.facts())[0])

    def facts(self) -> Facts:
        closing = self.data.ctrl[:1] < panda.GRIPPER_WIDTH_M / 4
        return self._scene.facts(self._states, hand_of(self.driver.state(), TASK_FRAME), closing)

    def pose_of(self, name: str) -> Pose | None:
        if name not in self._errors:
            return None
        body = self.data.body(name)
        return Pose(body.xpos - TASK_FRAME.position, body.xmat.reshape(3, 3)).moved(self._errors[name])

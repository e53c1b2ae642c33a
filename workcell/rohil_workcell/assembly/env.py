"""A job on one workcell, real or simulated, through the one environment and so under its safety."""

from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from rohil_workcell import panda
from rohil_workcell.assembly.facts import Facts, Hand, Places
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.tracking import Tracker
from rohil_workcell.control import Workcell
from rohil_workcell.devices import ArmState, Role
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose, rotate_spatial, rotation_matrix

FINE_SHARE = 0.25
"""The slope of the step against the action at zero. Small actions need finer steps than large ones."""
VERDICT_S = 3.0


class Objects(Protocol):
    def pose_of(self, name: str) -> Pose | None:
        """In the task frame. None if there is no news of it."""


def stride(actions: np.ndarray) -> np.ndarray:
    """Along x, y and z and about z, as shares of the task's `action_scale`."""
    step = FINE_SHARE * actions[..., :4] + (1 - FINE_SHARE) * actions[..., :4] ** 3
    step[..., :3] /= np.maximum(np.linalg.norm(step[..., :3], axis=-1, keepdims=True), 1)
    return step


def hand_of(arm: ArmState, task_frame: Pose) -> Hand:
    tool = Places.on_one_bench([task_frame.inverse() @ arm.pose])
    velocity, force = np.array([[arm.twist[:3]], [arm.wrench[:3]]]) @ task_frame.rotation
    return Hand(tool.position[0], tool.yaw[0], velocity, force, np.array([arm.gripper * panda.GRIPPER_WIDTH_M]))


class SkillEnv(gym.Env):
    """An action is a step along the task frame's x, y and z, a turn about z, and the gripper. The hand stays level.

    An episode starts where the arm stands. It ends with a reward of 1 when `judge` says so, or with no judge when
    the believed poses do and a person who attends lets that stand; the operator's buttons outrank both.
    """

    def __init__(
        self, job: Job, cell: Workcell, objects: Objects, judge: Callable[[], bool] | None = None, slowdown: int = 1
    ) -> None:
        """On a cell in slow motion, a step lasts `slowdown` periods."""
        self.job, self._objects, self._judge, self._frame = job, objects, judge, cell.task_frame
        self.observation_space, self.action_space = job.observation_space, job.action_space
        self._env = WorkcellEnv(TASK, cell)
        self.tracker = Tracker(job, 1, slowdown * TASK.period_s)
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        self._env.reset(seed=seed, options={"role": Role.WATCH, "in_place": True})
        poses = self._sightings()
        if missing := [name for name, pose in poses.items() if pose is None or not pose.is_finite()]:
            raise DeviceError(f"there is no fresh pose of: {', '.join(missing)}")
        self._steps = 0
        self.tracker.begin(np.ones(1, bool), self._hand())
        return self._believe(poses).observation()[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if np.shape(action) != self.action_space.shape or not np.isfinite(action).all():
            raise ValueError(f"an action is {self.action_space.shape} finite numbers, not {action!r}")
        _, reward, terminated, truncated, info = self._env.step(self._in_tool_axes(np.clip(action, -1, 1)))
        self._steps += 1
        if info["operator"]:
            self.tracker.closing = np.array([not self._env.gripper_is_open])
        facts = self._believe(self._sightings())
        fault = self._env.arm_state.fault
        if not (terminated or fault) and (self._judge() if self._judge else self.job.succeeded(facts)[0]):
            overruled = not self._judge and self._env.cell.attended and self._env.await_objection(VERDICT_S)
            reward, terminated = float(not overruled), True
        truncated = not terminated and (truncated or self._steps >= self.job.episode_steps)
        if terminated or truncated:
            self.close()
        return facts.observation()[0], float(reward), terminated, truncated, info | {"fault": fault}

    def close(self) -> None:
        self._env.close()

    def _in_tool_axes(self, action: np.ndarray) -> np.ndarray:
        step, scale = stride(action), np.radians(TASK.action_scale.rotation_deg)
        tool = self._frame.inverse() @ self._env.arm_state.pose
        level = rotation_matrix([0, 0, self._hand().yaw[0] + step[3] * scale]) @ TASK.reset.pose.pose.rotation
        twist = np.append(step[:3], tool.error_to(Pose(rotation=level))[3:] / scale)
        return np.append(rotate_spatial(tool.rotation.T, twist), self.tracker.grip(action[4:]))

    def _sightings(self) -> dict[str, Pose | None]:
        return {name: self._objects.pose_of(name) for name in (*self.job.part_names, *self.job.fixture_names)}

    def _believe(self, poses: dict[str, Pose | None]) -> Facts:
        hand, names = self._hand(), (self.job.part_names, self.job.fixture_names)
        self.tracker.sense_fingers(hand)
        return self.tracker.update(hand, *(Places.on_one_bench([poses[name] for name in each]) for each in names))

    def _hand(self) -> Hand:
        return hand_of(self._env.arm_state, self._frame)

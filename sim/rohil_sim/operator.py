"""A scripted stand-in for a person at the SpaceMouse. It sees the true scene, late and imprecisely."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from rohil_sim.scenes import scene_for
from rohil_sim.scenes.scene import BenchScene
from rohil_workcell.devices import Button, OperatorInput, Role
from rohil_workcell.pose import Pose, limit_norm, rotate_spatial
from rohil_workcell.task import Task

SIGHT_DELAY_S = 0.2
SIGHT_ERROR = np.array([0.0004, 0.0004, 0.0004, 0.008, 0.008, 0.015])
"""Standard deviation, in metres and radians, of a misjudgement that drifts over about a second."""
TREMOR = 0.04
"""Standard deviation of the deflection."""
GAIN_PER_S = 1.5
TOP_SPEED = (0.02, 0.15)
"""The most they ask for, in m/s and rad/s."""
PROGRESS_M = 0.001
PATIENCE_S = 1.0
"""With less than PROGRESS_M gained in this time, the policy has stalled."""
REACTION_S = 0.4
HELP_S = (0.5, 3.0)
"""The shortest and the longest intervention."""
TURN_LEVER_M = 0.03
"""A radian that is still to be turned looks as far as this."""

MISS_M = (0.004, 0.045)
SHOW_FAILURE_S = 6.0
"""How far off they aim, and for how long, to show the classifier a failure."""


@dataclass(frozen=True, eq=False)
class Sight:
    """The simulator's truth, in the base frame. Policies never get it."""

    part: Pose
    fixture: Pose
    joints: np.ndarray
    """The fixture's."""
    succeeded: bool


@dataclass(frozen=True, eq=False)
class StraightLine:
    """The way to the goal of a `pose` reward. It guides the operator as a scene does, and knows of no obstacle."""

    tip: Pose
    tolerance_m: float

    def error(self, tool_in_goal: Pose) -> np.ndarray:
        return (tool_in_goal @ self.tip).error_to(self.tip)

    def remaining_m(self, error: np.ndarray, joints: np.ndarray) -> float:
        return float(np.linalg.norm(error[:3]) + TURN_LEVER_M * np.linalg.norm(error[3:]))

    def is_on_course(self, error: np.ndarray, joints: np.ndarray) -> bool:
        return self.remaining_m(error, joints) < 2 * self.tolerance_m

    def next_move(self, error: np.ndarray, joints: np.ndarray) -> np.ndarray:
        return error


class ScriptedOperator:
    """Demonstrates, or watches the policy and helps it for a moment when it stalls. Call once a period.

    Given the `task_frame`, it teaches a task with a `pose` reward that goal, and not the scene's job.
    """

    def __init__(self, task: Task, seed: int, task_frame: Pose | None = None) -> None:
        self._scene, self._period_s = scene_for(task), task.period_s
        goal = task.reward.goal if task.reward.source == "pose" else None
        self._goal = task_frame @ goal.pose if task_frame and goal else None
        self._line = StraightLine(task.tip, task.reward.tolerance_m)
        self._full_speed = task.action_scale.units / task.period_s
        self._rng = np.random.default_rng(seed)
        self._seen: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=1 + round(SIGHT_DELAY_S / task.period_s))
        self._miss: np.ndarray | None
        self._forget()

    def respond(self, role: Role, sight: Sight) -> OperatorInput:
        if role in (Role.WAIT, Role.RESET, Role.WATCH):
            self._forget()
            return OperatorInput()
        # The other roles serve a classifier or the task frame, which are the scene's whatever the reward.
        goal = self._goal if role in (Role.DEMONSTRATE, Role.SUPERVISE) else None
        way, target = (self._line, goal) if goal else (self._scene, sight.fixture)
        error = way.error(target.inverse() @ sight.part)
        self._seen.append((error, sight.joints))
        if role == Role.SUPERVISE and not self._wants_control(way, error, sight.joints):
            return OperatorInput()
        if role == Role.SHOW_FAILURE:
            self._seen[-1] = self._aim_beside(error), sight.joints
        twist = rotate_spatial(target.rotation, self._steer(way))
        return OperatorInput(twist, frozenset({Button.HOLD, *self._verdict(role, sight)}))

    def _verdict(self, role: Role, sight: Sight) -> set[Button]:
        self._shown_s += self._period_s * (sight.succeeded or role == Role.SHOW_FAILURE)
        if role == Role.SHOW_FAILURE and self._shown_s > SHOW_FAILURE_S:
            return {Button.DISCARD if sight.succeeded else Button.FAILURE}
        if role in (Role.SHOW_SUCCESS, Role.GUIDE) and self._shown_s > REACTION_S:
            return {Button.GO if role == Role.GUIDE else Button.SUCCESS}
        return set()

    def _aim_beside(self, error: np.ndarray) -> np.ndarray:
        if self._miss is None:
            bearing, distance_m = self._rng.uniform(0, 2 * np.pi), np.exp(self._rng.uniform(*np.log(MISS_M)))
            self._miss = distance_m * np.array([np.cos(bearing), np.sin(bearing), 0, 0, 0, 0])
        return error + self._miss

    def _forget(self) -> None:
        self._seen.clear()
        self._misjudgement = self._rng.normal(0, SIGHT_ERROR)
        self._best_m, self._stalled_s, self._helping_s = np.inf, 0.0, 0.0
        self._shown_s = 0.0
        self._miss = None

    def _wants_control(self, way: BenchScene | StraightLine, error: np.ndarray, joints: np.ndarray) -> bool:
        remaining_m = way.remaining_m(error, joints)
        if self._helping_s:
            self._helping_s += self._period_s
            enough = self._helping_s > HELP_S[0] and way.is_on_course(error, joints)
            if enough or self._helping_s > HELP_S[1]:
                self._best_m, self._stalled_s, self._helping_s = remaining_m, 0.0, 0.0
        elif remaining_m < self._best_m - PROGRESS_M:
            self._best_m, self._stalled_s = remaining_m, 0.0
        else:
            self._stalled_s += self._period_s
            if self._stalled_s >= PATIENCE_S + REACTION_S:
                self._helping_s = self._period_s
        return self._helping_s > 0

    def _steer(self, way: BenchScene | StraightLine) -> np.ndarray:
        kept = np.exp(-self._period_s)
        self._misjudgement = kept * self._misjudgement + np.sqrt(1 - kept**2) * self._rng.normal(0, SIGHT_ERROR)
        error, joints = self._seen[0]
        wish = GAIN_PER_S * way.next_move(error + self._misjudgement, joints)
        velocity = np.append(limit_norm(wish[:3], TOP_SPEED[0]), limit_norm(wish[3:], TOP_SPEED[1]))
        return (velocity / self._full_speed + self._rng.normal(0, TREMOR, 6)).clip(-1, 1)

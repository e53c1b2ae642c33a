"""Giving up on a pose before the safety layer or the reset does: either would only try the same pose again."""

from collections import deque

import numpy as np

from rohil_workcell import panda
from rohil_workcell.control import ControlLoop, Workcell
from rohil_workcell.devices import ArmCommand, Cue, Role
from rohil_workcell.pose import Pose
from rohil_workcell.reset import ARRIVED, STALL_S
from rohil_workcell.safety import ELBOW_DRIFT_RAD, JOINT_MARGIN_RAD
from rohil_workcell.task import Task

STOPPING_RAD = 0.15
"""What a joint may still travel between two readings, and until it rests."""
WRIST_JOINT = 5
SINGULAR_RAD = 0.25
"""With the sixth joint this near to π, the fifth and seventh are almost parallel and the wrist may flip."""


class OutOfReachError(Exception):
    pass


class WaryLoop(ControlLoop):
    """While it watches, `tick` raises OutOfReachError if a joint heads for trouble or the tool gets no nearer."""

    def __init__(self, cell: Workcell, task: Task) -> None:
        super().__init__(cell, task)
        self._range: tuple[np.ndarray, np.ndarray] | None = None
        self._remaining: deque[float] = deque(maxlen=round(STALL_S / 2 * task.control_hz))

    def watch(self, start_joints: np.ndarray) -> None:
        self._range = _comfortable_range(start_joints)

    def stop_watching(self) -> None:
        self._range = None

    def tick(self, command: ArmCommand, cue: Cue) -> None:
        before = self.state.joints
        super().tick(command, cue)
        operators_turn = cue.role == Role.WAIT or self.interruption() or self.operator_in_control
        if self._range is None or command.target is None or operators_turn:
            self._remaining.clear()
            return
        was_out, is_out = (abs(joints - joints.clip(*self._range)) for joints in (before, self.state.joints))
        if (is_out > was_out + 0.005).any() or self._stalls(command.target):
            raise OutOfReachError

    def _stalls(self, target: Pose) -> bool:
        """Joint friction can hold the tool just short of where a reset counts as arrived."""
        past = self._remaining
        past.append(max(np.divide(self.state.pose.distance_to(target), ARRIVED)))
        return len(past) == past.maxlen and past[-1] > max(1, past[0] - 0.3)


def _comfortable_range(start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    margin = JOINT_MARGIN_RAD + STOPPING_RAD
    drift = ELBOW_DRIFT_RAD / 2  # The elbow goes on settling after the tool has stopped.
    lower, upper, elbow = panda.JOINT_LOWER_RAD + margin, panda.JOINT_UPPER_RAD - margin, panda.ELBOW_JOINT
    lower[elbow], upper[elbow] = max(lower[elbow], start[elbow] - drift), min(upper[elbow], start[elbow] + drift)
    if start[WRIST_JOINT] < np.pi:
        upper[WRIST_JOINT] = np.pi - SINGULAR_RAD
    else:
        lower[WRIST_JOINT] = np.pi + SINGULAR_RAD
    return lower, upper

"""From what any robot logs to the states, actions and labels of a task."""

from dataclasses import dataclass, replace

import numpy as np

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_workcell.env import GRIPPER_PENALTY
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose
from rohil_workcell.task import Task, View
from rohil_workcell.views import crop_color

MAX_EPISODE_STEPS = 10_000
MAX_STEPS = 1_000_000
MAX_IMAGE_SIDE = 4096


@dataclass(frozen=True, eq=False)
class ArmLog:
    """T commands between T + 1 readings. Poses are the tool's, in the base frame."""

    poses: list[Pose]
    twist: np.ndarray
    """In the tool's axes."""
    wrench: np.ndarray
    """What the surroundings exert, in the tool's axes."""
    opening: np.ndarray
    targets: list[Pose]
    grips: np.ndarray

    def states(self, task: Task) -> np.ndarray:
        """As `WorkcellEnv` observes them. It tares the wrench at each reset, so the first reading is zero."""
        from_start = (self.poses[0] @ task.tip).inverse()
        relative = [(from_start @ pose @ task.tip).vector for pose in self.poses]
        return np.column_stack([relative, self.twist, self.wrench - self.wrench[0], self.opening]).astype(np.float32)

    def actions(self, task: Task) -> np.ndarray:
        """Those that give the same targets. They exceed 1 where the task's scale is too small."""
        if self.grips.any() and not task.gripper:
            raise InputError(f"the gripper is worked, but task {task.name} has `gripper: false`")
        tip = task.tip
        pairs = zip(self.poses[:-1], self.targets, strict=True)
        steps = np.array([((pose @ tip).inverse() @ target @ tip).vector for pose, target in pairs])
        # Rounding keeps an operator at rest at exactly zero, which the learner does not imitate.
        motion = (steps / task.action_scale.units).round(7)
        return np.column_stack([motion, self.grips])[:, : 6 + task.gripper].astype(np.float32)


def to_view(picture: np.ndarray, view: View) -> np.ndarray:
    """A square picture has been cropped already."""
    square = picture.shape[0] == picture.shape[1]
    return crop_color(picture, View(size=view.size) if square else view)


def check_rate(hz: float, task: Task) -> None:
    if hz != task.control_hz:
        raise InputError(f"recorded at {hz:g} Hz, but task {task.name} has control_hz {task.control_hz}")


def labelled(observations: Arrays, action: np.ndarray, success: np.ndarray, operator: np.ndarray) -> Episode:
    """An episode that ends at its first success, as ours do; without one, it was cut off."""
    if not np.isin(success, (0, 1)).all() or (np.diff(success.astype(int)) < 0).any():
        raise InputError("success must be 0 until the task is done and 1 from then on; a shaped reward is not")
    if not np.isin(operator, (0, 1)).all():
        raise InputError("operator must be 0 or 1")
    succeeded = bool(success.any())
    steps = int(success.argmax()) + 1 if succeeded else len(action)
    action, operator, last = action[:steps], operator[:steps].astype(bool), np.arange(steps) == steps - 1
    return Episode(
        action=action,
        policy_action=np.where(operator[:, None], np.float32(0), action),
        operator=operator,
        valid=np.ones(steps, bool),
        reward=success[:steps].astype(np.float32),
        gripper_penalty=np.where(action[:, 6:].any(axis=1), GRIPPER_PENALTY, 0).astype(np.float32),
        terminated=last & succeeded,
        truncated=last & (not succeeded),
        demonstration=np.array(succeeded and operator.all()),
        observations={name: array[: steps + 1] for name, array in observations.items()},
    )


def overshoot(action: np.ndarray) -> np.ndarray:
    """For each step, the largest entry of its translation and of its rotation; at least 1."""
    return np.maximum(abs(action[:, :6]).reshape(-1, 2, 3).max(axis=2), 1)


def shortened(episode: Episode) -> Episode:
    """With each step that exceeds the task's scale cut to it, in the same direction."""

    def cut(action: np.ndarray) -> np.ndarray:
        return np.column_stack([action[:, :6] / overshoot(action).repeat(3, axis=1), action[:, 6:]])

    return replace(episode, action=cut(episode.action), policy_action=cut(episode.policy_action))

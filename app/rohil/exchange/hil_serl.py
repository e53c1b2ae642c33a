"""HIL-SERL's demonstration files: a pickled list of transitions from its single-arm FrankaEnv."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from rohil.exchange.checking import blaming
from rohil.exchange.conversion import MAX_EPISODE_STEPS, MAX_IMAGE_SIDE, ArmLog, check_rate, labelled, to_view
from rohil.exchange.inert_pickle import read_pickle
from rohil.exchange.mapping import HilSerlMapping
from rohil_policies.data.episode import Episode
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.task import Task, View

# Gymnasium flattens a dict in alphabetical order, whatever order `proprio_keys` gives.
GRIPPER, FORCE, POSE, TORQUE, VELOCITY = 0, slice(1, 4), slice(4, 10), slice(10, 13), slice(13, 19)
STATE_SHAPE = (1, 19)
KEYS = {"observations", "actions", "next_observations", "rewards", "dones"}

Transition = dict[str, Any]


def read_demonstrations(path: Path, task: Task, mapping: HilSerlMapping) -> Iterator[Episode]:
    transitions = read_pickle(path)
    if not isinstance(transitions, list) or not all(isinstance(t, dict) and t.keys() >= KEYS for t in transitions):
        raise InputError(f"{path}: not HIL-SERL's list of transitions, each with {', '.join(sorted(KEYS))}")
    with blaming(path):
        check_rate(mapping.control_hz, task)
        ends = [index + 1 for index, each in enumerate(transitions) if _number(each, "dones")]
    bounds = sorted({0, *ends, len(transitions)})
    for number, (start, end) in enumerate(pairwise(bounds)):
        with blaming(f"{path}: episode {number}"):
            yield _episode(transitions[start:end], task, mapping)


def _episode(steps: list[Transition], task: Task, mapping: HilSerlMapping) -> Episode:
    if len(steps) > MAX_EPISODE_STEPS:
        raise InputError(f"longer than the limit of {MAX_EPISODE_STEPS} steps")
    seen = [steps[0]["observations"], *(step["next_observations"] for step in steps)]
    states = np.array([_numbers(each, "state", STATE_SHAPE)[0] for each in seen])
    before = np.array([_numbers(step["observations"], "state", STATE_SHAPE)[0] for step in steps])
    if not np.array_equal(before, states[:-1]):
        raise InputError("its steps do not follow one another; a dump of interventions cannot be imported")
    if abs(states[0, POSE]).max() > 1e-4:
        raise InputError("its first state has no zero pose at [4:10]; only whole episodes under RelativeFrame are read")
    cameras = mapping.match_cameras(task, [str(name) for name in seen[0] if name != "state"])
    films = {name: _film(seen, theirs, task.cameras[name]) for name, theirs in cameras.items()}
    arm = _arm_log(steps, states, mapping)
    if mapping.operator is None and "infos" not in steps[0]:
        raise InputError("it has no infos, so it may be a policy's; say `operator: always` or `never` in --mapping")
    operator = np.full(len(steps), mapping.operator != "never")
    rewards = np.array([_number(step, "rewards") for step in steps])
    return labelled({"state": arm.states(task), **films}, arm.actions(task), rewards, operator)


def _arm_log(steps: list[Transition], states: np.ndarray, mapping: HilSerlMapping) -> ArmLog:
    if mapping.action_scale is None:
        raise InputError("its ACTION_SCALE is not stored; give `action_scale: [METRES, RADIANS]` in --mapping")
    width = 7 if getattr(steps[0]["actions"], "shape", None) == (7,) else 6
    actions = np.array([_numbers(step, "actions", (width,)) for step in steps])
    relative = [Pose(state[:3], _rpy(state[3:])) for state in states[:, POSE]]
    start, adjoint = _start_and_convention(steps, relative[1], states[1:, VELOCITY], mapping)
    poses, targets = [start @ pose for pose in relative], []
    for pose, action in zip(poses[:-1], actions, strict=True):
        step = _to_base(pose, action[:6], adjoint).clip(-1, 1) * np.repeat(mapping.action_scale, 3)
        targets.append(Pose(pose.position + step[:3], _rpy(step[3:]) @ pose.rotation))
    twist = [
        rotate_spatial(pose.rotation.T, _to_base(pose, velocity, adjoint))
        for pose, velocity in zip(poses, states[:, VELOCITY], strict=True)
    ]
    # It logs libfranka's K_F_ext_hat_K, which is what the robot exerts.
    wrench = -np.hstack([states[:, FORCE], states[:, TORQUE]])
    grips = np.sign(actions[:, 6]) * (abs(actions[:, 6]) >= 0.5) if width == 7 else np.zeros(len(steps))
    return ArmLog(poses, np.array(twist), wrench, states[:, GRIPPER], targets, grips)


def _to_base(pose: Pose, spatial: np.ndarray, adjoint: bool) -> np.ndarray:
    """Undoes RelativeFrame. Its adjoint leaks position × translation into the rotation, up to 0.6 of full scale."""
    translation, rotation = rotate_spatial(pose.rotation, spatial).reshape(2, 3)
    return np.append(translation, rotation + adjoint * np.cross(pose.position, translation))


def _start_and_convention(
    steps: list[Transition], first_move: Pose, velocities: np.ndarray, mapping: HilSerlMapping
) -> tuple[Pose, bool]:
    """Where the episode began, and whether the adjoint was used. `infos` shows both, with its base-frame states."""
    originals = [step["infos"].get("original_state_obs") for step in steps if isinstance(step.get("infos"), dict)]
    if len(originals) < len(steps) or not all(isinstance(each, dict) for each in originals):
        if mapping.reset_pose is None or mapping.relative_frame is None:
            raise InputError("its infos have no original_state_obs; give reset_pose and relative_frame in --mapping")
        return mapping.reset_pose.pose, mapping.relative_frame == "adjoint"
    poses = [Pose.from_quaternion(*np.split(_numbers(each, "tcp_pose", (7,)), [3])) for each in originals]
    in_base = [_numbers(each, "tcp_vel", (6,)) for each in originals]
    fitting = [
        adjoint
        for adjoint in ([mapping.relative_frame == "adjoint"] if mapping.relative_frame else [True, False])
        if np.allclose([_to_base(*each, adjoint) for each in zip(poses, velocities, strict=True)], in_base, atol=1e-5)
    ]
    if len(fitting) != 1:
        raise InputError("its velocities do not show one kind of RelativeFrame; see relative_frame in --mapping")
    return poses[0] @ first_move.inverse(), fitting[0]


def _rpy(angles: np.ndarray) -> np.ndarray:
    return Rotation.from_euler("xyz", angles).as_matrix()


def _film(seen: list[dict[str, Any]], camera: str, view: View) -> np.ndarray:
    pictures: list[Any] = [each.get(camera) for each in seen]
    for picture in pictures:
        shape = picture.shape if isinstance(picture, np.ndarray) and picture.dtype == np.uint8 else ()
        if len(shape) != 4 or shape[::3] != (1, 3) or not all(0 < side <= MAX_IMAGE_SIDE for side in shape):
            raise InputError(f"{camera} should be a uint8 image of shape (1, height, width, 3)")
    return np.array([to_view(picture[0], view) for picture in pictures])


def _numbers(holder: Any, key: str, shape: tuple[int, ...]) -> np.ndarray:
    array = holder.get(key) if isinstance(holder, dict) else None
    if not isinstance(array, np.ndarray) or array.shape != shape or not np.isfinite(array).all():
        found = f", not {array.shape}" if isinstance(array, np.ndarray) and array.shape != shape else ""
        raise InputError(f"{key} should be finite numbers of shape {shape}{found}")
    return array.astype(float)


def _number(step: Transition, key: str) -> float:
    value = step[key]
    if not (isinstance(value, int | float) or (isinstance(value, np.ndarray) and value.size == 1)):
        raise InputError(f"{key} should be one number")
    return float(np.ravel(value)[0])

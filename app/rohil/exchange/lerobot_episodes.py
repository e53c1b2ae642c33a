"""A LeRobot dataset's rows as episodes: our own export exactly, and any other by its mapping."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from rohil.exchange import lerobot_layout as layout
from rohil.exchange.checking import blaming
from rohil.exchange.conversion import ArmLog, check_rate, labelled
from rohil.exchange.lerobot_reader import Dataset, Rows
from rohil.exchange.mapping import ActionColumns, GripColumn, LeRobotMapping, PoseColumns, StateColumns
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import read_arrays, unnest
from rohil_workcell.devices import Grip
from rohil_workcell.env import STATE_SIZE
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.task import Task

MAX_REACH_M = 3.0
MAX_START_ERROR_DEG = 30.0


def exported_episodes(dataset: Dataset, task: Task) -> Iterator[Episode]:
    cameras = LeRobotMapping().match_cameras(task, dataset.cameras)
    for rows in dataset.episodes():
        extras = read_arrays(layout.side_file(dataset.root, rows.entry.episode_index), "extras")
        with blaming(f"{dataset.root}: episode {rows.entry.episode_index}"):
            seen = {"state": rows.feature(layout.STATE)} | {c: rows.film(c, task.cameras[c]) for c in cameras}
            last = unnest("last", extras)
            yield Episode(
                **{label: rows.feature(feature) for label, feature in layout.LABELS.items()},
                demonstration=np.array(rows.feature("is_demonstration").all()),
                observations={name: np.concatenate([seen[name], last[name]]) for name in seen if name in last},
                record=unnest("record", extras),
            )


def foreign_episodes(dataset: Dataset, task: Task, task_frame: Pose, mapping: LeRobotMapping) -> Iterator[Episode]:
    with blaming(dataset.root):
        check_rate(dataset.info.fps, task)
        short = {name: theirs.removeprefix(layout.IMAGES) for name, theirs in mapping.cameras.items()}
        cameras = mapping.model_copy(update={"cameras": short}).match_cameras(task, dataset.cameras)
        names = [getattr(dataset.info.features.get(name), "names", None) for name in (layout.STATE, "action")]
        if not (mapping.state or mapping.as_is or names == [layout.STATE_NAMES, layout.action_names(task)]):
            raise InputError("it does not say what its numbers mean; describe state and action in --mapping")
    for rows in dataset.episodes():
        with blaming(f"{dataset.root}: episode {rows.entry.episode_index}"):
            if mapping.state:
                _check_start(_poses(rows, mapping.state.pose)[0], task, task_frame)
            yield _episode(rows, task, mapping, cameras)


def _check_start(first: Pose, task: Task, task_frame: Pose) -> None:
    """A misread orientation turns actions and motion alike, so their agreement does not show it."""
    degrees = np.degrees(first.distance_to(task_frame @ task.reset.pose.pose)[1])
    if degrees > MAX_START_ERROR_DEG + np.linalg.norm(task.reset.jitter_deg):
        raise InputError(
            f"the tool starts {degrees:.0f}° from the reset.pose of task {task.name}; "
            "check the orientation in --mapping, the task, and the bench's task_frame"
        )


def _episode(rows: Rows, task: Task, mapping: LeRobotMapping, cameras: dict[str, str]) -> Episode:
    if mapping.state and mapping.action:
        arm = _arm_log(rows, mapping.state, mapping.action, task)
        state, action = arm.states(task), arm.actions(task)
    else:
        state = _and_last_again(rows.numbers(layout.STATE, STATE_SIZE)).astype(np.float32)
        action = rows.numbers("action", 6 + task.gripper).astype(np.float32)
    films = {name: _and_last_again(rows.film(theirs, task.cameras[name])) for name, theirs in cameras.items()}
    last = np.arange(len(rows)) == len(rows) - 1
    success = _flags(rows, "success", mapping.success, always=last)
    operator = _flags(rows, "operator", mapping.operator, always=np.ones_like(last))
    episode = labelled({"state": state, **films}, action, success, operator)
    # What followed the last row is not stored. After a success it is not needed.
    valid = rows.numbers("is_valid", 1)[:, 0] > 0 if "is_valid" in rows.table.column_names else True
    return replace(episode, valid=~episode.truncated & valid)


def _and_last_again(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, values[-1:]])


def _flags(rows: Rows, key: str, columns: str, always: np.ndarray) -> np.ndarray:
    if columns.lower() in ("always", "never"):
        return always & (columns.lower() == "always")
    with blaming(f"set {key} in --mapping to always, never or a feature"):
        return rows.numbers(columns, 1)[:, 0]


def _arm_log(rows: Rows, state: StateColumns, action: ActionColumns, task: Task) -> ArmLog:
    poses = _poses(rows, state.pose)
    if state.twist:
        twist = rows.numbers(state.twist, 6)
    else:
        twist = np.array([np.zeros(6), *(before.error_to(after) / task.period_s for before, after in pairwise(poses))])
    wrench, opening = np.zeros((len(rows), 6)), np.zeros(len(rows))
    if state.wrench:
        wrench = rows.numbers(state.wrench.columns, 6) * (-1 if state.wrench.exerted_by == "robot" else 1)
        wrench = _in_tool_axes(poses, wrench) if state.wrench.axes == "base" else wrench
    if gripper := state.gripper:
        opening = ((rows.numbers(gripper.column, 1)[:, 0] - gripper.shut) / (gripper.open - gripper.shut)).clip(0, 1)
    if task.gripper and not (action.gripper and state.gripper):
        raise InputError(f"task {task.name} works the gripper; give state.gripper and action.gripper in --mapping")
    grips = _grips(rows, action.gripper, opening[0] > 0.9) if action.gripper else np.zeros(len(rows))
    twist, wrench, opening = map(_and_last_again, (_in_tool_axes(poses, twist), wrench, opening))
    return ArmLog([*poses, poses[-1]], twist, wrench, opening, _targets(rows, action, poses), grips)


def _in_tool_axes(poses: list[Pose], spatials: np.ndarray) -> np.ndarray:
    return np.array([rotate_spatial(pose.rotation.T, each) for pose, each in zip(poses, spatials, strict=True)])


def _poses(rows: Rows, columns: PoseColumns) -> list[Pose]:
    positions = rows.numbers(columns.position_m, 3).astype(float)
    if abs(positions).max() > MAX_REACH_M:
        raise InputError(f"{columns.position_m} reaches {abs(positions).max():.4g}, which is no position in metres")
    if quaternion := columns.quaternion_xyzw or columns.quaternion_wxyz:
        values = rows.numbers(quaternion, 4)
        if not np.allclose(np.linalg.norm(values, axis=1), 1, atol=0.01):
            raise InputError(f"{quaternion} does not hold unit quaternions")
        rotations = Rotation.from_quat(values.astype(float), scalar_first=bool(columns.quaternion_wxyz))
    else:
        angles = rows.numbers(str(columns.rpy_rad or columns.rotation_vector_rad), 3).astype(float)
        if abs(angles).max() > 2 * np.pi:
            raise InputError(f"the orientation reaches {abs(angles).max():.4g}, which is no angle in radians")
        rotations = Rotation.from_euler("xyz", angles) if columns.rpy_rad else Rotation.from_rotvec(angles)
    return list(map(Pose, positions, rotations.as_matrix()))


def _targets(rows: Rows, action: ActionColumns, poses: list[Pose]) -> list[Pose]:
    if action.target:
        return _poses(rows, action.target)
    step, steps = action.step, np.zeros((len(rows), 6))
    assert step  # The mapping has exactly one of the two.
    steps[:, :3] = rows.numbers(step.translation, 3) * step.translation_m
    if step.rotation and step.rotation_rad:
        steps[:, 3:] = rows.numbers(step.rotation, 3) * step.rotation_rad
    pairs = zip(poses, steps, strict=True)
    return [pose.moved(each) if step.axes == "base" else pose @ Pose.from_vector(each) for pose, each in pairs]


def _grips(rows: Rows, gripper: GripColumn, starts_open: bool) -> np.ndarray:
    meanings = {gripper.shut: Grip.CLOSE, gripper.open: Grip.OPEN}
    if gripper.stay is not None:
        meanings[gripper.stay] = Grip.STAY
    grips = np.array(list(meanings.values()))[abs(rows.numbers(gripper.column, 1) - list(meanings)).argmin(axis=1)]
    if gripper.stay is None:
        grips[np.diff(grips, prepend=Grip.OPEN if starts_open else Grip.CLOSE) == 0] = Grip.STAY
    return grips

"""A run as one MCAP file of standard ROS 2 messages, for rosbag2 and Foxglove."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_workcell.env import DEPTH_UNIT_M, OPENING, POSE, TWIST, WRENCH
from rohil_workcell.pose import Pose
from rohil_workcell.task import Task

GAP_NS = 10**9
"""Before each episode. Episodes keep no date, so the bag lays them end to end."""
TOOL = "panda_hand_tcp"
ROS_TYPES = get_typestore(Stores.ROS2_HUMBLE)

Messages = Iterator[tuple[str, Any]]


def write_bag(path: Path, run: Run, episodes: Iterable[Episode]) -> None:
    with TemporaryDirectory(dir=path.parent) as scratch:
        folder, connections, now_ns = Path(scratch, path.stem), {}, 0
        with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
            for index, episode in enumerate(episodes):
                start_ns = now_ns + GAP_NS
                times = episode.record.get("clock", np.arange(len(episode) + 1) * run.task.period_s)
                for step, seconds in enumerate(times - times[0]):
                    now_ns = start_ns + round(seconds * 1e9)
                    for topic, message in _Instant(episode, run.task, step, now_ns).messages(index):
                        kind = message.__msgtype__
                        if topic not in connections:
                            connections[topic] = bag.add_connection(topic, kind, typestore=ROS_TYPES)
                        bag.write(connections[topic], now_ns, ROS_TYPES.serialize_cdr(message, kind))
        next(folder.glob("*.mcap")).replace(path)


def _new(kind: str, *fields: Any) -> Any:
    """A message from its fields, in the order of its definition."""
    return ROS_TYPES.types[kind.replace("/", "/msg/")](*fields)


def _spatial(kind: str, header: Any, values: np.ndarray) -> Any:
    halves = (_new("geometry_msgs/Vector3", *half) for half in values.reshape(2, 3).tolist())
    return _new(f"geometry_msgs/{kind}Stamped", header, _new(f"geometry_msgs/{kind}", *halves))


def _rigid(kind: str, position_kind: str, pose: Pose) -> Any:
    position = _new(f"geometry_msgs/{position_kind}", *pose.position)
    return _new(f"geometry_msgs/{kind}", position, _new("geometry_msgs/Quaternion", *pose.quaternion))


def _image(header: Any, pixels: np.ndarray, encoding: str) -> Any:
    content = np.frombuffer(pixels.tobytes(), np.uint8)
    return _new("sensor_msgs/Image", header, *pixels.shape[:2], encoding, 0, pixels[0].nbytes, content)


class _Instant:
    """One observation, the action taken on it, and the reward that came with it."""

    def __init__(self, episode: Episode, task: Task, step: int, now_ns: int) -> None:
        self._episode, self._task, self._step = episode, task, step
        self._stamp = _new("builtin_interfaces/Time", *divmod(now_ns, 10**9))
        self._record = {name: array[step] for name, array in episode.record.items()}

    def messages(self, episode_index: int) -> Messages:
        episode, step = self._episode, self._step
        yield "/episode", _new("std_msgs/UInt32", episode_index)
        yield from self._arm(episode.observations["state"][step])
        for name in self._task.cameras:
            yield from self._camera(name)
        if step:
            yield "/reward", _new("std_msgs/Float32", episode.reward[step - 1])
        if step < len(episode):
            action, layout = episode.action[step], _new("std_msgs/MultiArrayLayout", [], 0)
            speed = action[:6] * self._task.action_scale.units / self._task.period_s
            yield "/action", _new("std_msgs/Float32MultiArray", layout, action)
            yield "/commanded_twist", _spatial("Twist", self._header("tip"), speed)
            yield "/operator", _new("std_msgs/Bool", bool(episode.operator[step]))
            yield "/valid", _new("std_msgs/Bool", bool(episode.valid[step]))

    def _header(self, frame: str) -> Any:
        return _new("std_msgs/Header", self._stamp, frame)

    def _arm(self, state: np.ndarray) -> Messages:
        tip = self._task.tip
        if "tool_pose" in self._record:
            world, tool = "task", Pose.from_matrix(self._record["tool_pose"])
        else:
            world, tool = "start", tip @ Pose.from_vector(state[POSE]) @ tip.inverse()
        links = [(world, TOOL, tool), (TOOL, "tip", tip)]
        for name in self._task.cameras:
            if f"{name}.pose" in self._record:
                links.append((world, f"{name}_optical_frame", Pose.from_matrix(self._record[f"{name}.pose"])))
        transforms = [
            _new("geometry_msgs/TransformStamped", self._header(parent), child, _rigid("Transform", "Vector3", pose))
            for parent, child, pose in links
        ]
        yield "/tf", _new("tf2_msgs/TFMessage", transforms)
        yield "/current_pose", _new("geometry_msgs/PoseStamped", self._header(world), _rigid("Pose", "Point", tool))
        yield "/current_twist", _spatial("Twist", self._header(TOOL), state[TWIST])
        yield "/wrench", _spatial("Wrench", self._header(TOOL), state[WRENCH])
        yield "/gripper", _new("std_msgs/Float32", state[OPENING])

    def _camera(self, name: str) -> Messages:
        header, color = self._header(f"{name}_optical_frame"), self._episode.observations[name][self._step]
        yield f"/{name}/image_raw", _image(header, color, "rgb8")
        if (depth := self._record.get(f"{name}.depth")) is not None:
            yield f"/{name}/depth", _image(header, (depth * DEPTH_UNIT_M).astype("<f4"), "32FC1")
        if (intrinsics := self._record.get(f"{name}.intrinsics")) is not None:
            matrices = (each.ravel() for each in (intrinsics.astype(float), np.eye(3), intrinsics @ np.eye(3, 4)))
            whole = _new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            lens = (*color.shape[:2], "plumb_bob", np.zeros(5), *matrices, 0, 0, whole)
            yield f"/{name}/camera_info", _new("sensor_msgs/CameraInfo", header, *lens)

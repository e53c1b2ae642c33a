"""Between the workcell's values and ROS messages."""

from array import array
from dataclasses import asdict, fields
from typing import Any, TypeVar

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from rohil_msgs import msg
from sensor_msgs.msg import CameraInfo, Image, Joy
from std_msgs.msg import Header

from rohil_sim.operator import Sight
from rohil_workcell.devices import ArmCommand, ArmState, Button, Frame, Grip, OperatorInput, Outcome
from rohil_workcell.pose import Pose

Record = TypeVar("Record")
BASE_FRAME, TOOL_FRAME = "panda_link0", "panda_hand_tcp"
UNPLUGGED = 7
"""Among a Joy's buttons, the one that is down while the device is unplugged."""


def header(stamp: float, frame: str = BASE_FRAME) -> Header:
    seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame)


def stamp_of(message: Any) -> float:
    """Minus infinity for no message."""
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9 if message else -np.inf


def optical_frame(camera: str) -> str:
    return f"{camera}_optical_frame"


def byte_array(content: bytes) -> array:
    """rclpy checks any other sequence element by element."""
    return array("B", content)


def vector_message(values: np.ndarray, kind: Any = geometry.Vector3) -> Any:
    return kind(**dict(zip("xyzw", values.astype(float).tolist(), strict=False)))


def _values(*vectors: Any) -> np.ndarray:
    return np.array([value for vector in vectors for value in (vector.x, vector.y, vector.z)])


def pose_message(pose: Pose) -> geometry.Pose:
    quaternion = pose.quaternion if pose.is_finite() else np.full(4, np.nan)
    return geometry.Pose(
        position=vector_message(pose.position, geometry.Point),
        orientation=vector_message(quaternion, geometry.Quaternion),
    )


def stamped_pose(pose: Pose, stamp: float) -> geometry.PoseStamped:
    return geometry.PoseStamped(header=header(stamp), pose=pose_message(pose))


def to_pose(message: geometry.Pose) -> Pose:
    """What is no rotation becomes a pose that is not finite, for the safety layer to refuse."""
    quaternion = np.append(_values(message.orientation), message.orientation.w)
    if not 0.5 < np.linalg.norm(quaternion) < 2:
        return Pose(np.full(3, np.nan))
    return Pose.from_quaternion(_values(message.position), quaternion)


def state_message(state: ArmState) -> msg.ArmState:
    return msg.ArmState(
        header=header(state.stamp),
        pose=pose_message(state.pose),
        twist=geometry.Twist(linear=vector_message(state.twist[:3]), angular=vector_message(state.twist[3:])),
        wrench=geometry.Wrench(force=vector_message(state.wrench[:3]), torque=vector_message(state.wrench[3:])),
        joints=state.joints.astype(float),
        gripper=float(state.gripper),
        fault=state.fault,
    )


def to_state(message: msg.ArmState) -> ArmState:
    return ArmState(
        stamp=stamp_of(message),
        pose=to_pose(message.pose),
        twist=_values(message.twist.linear, message.twist.angular),
        wrench=_values(message.wrench.force, message.wrench.torque),
        joints=np.array(message.joints),
        gripper=message.gripper,
        fault=message.fault,
    )


def command_message(command: ArmCommand, stamp: float, commander: str, sequence: int) -> msg.ArmCommand:
    return msg.ArmCommand(
        header=header(stamp),
        commander=commander,
        sequence=sequence,
        has_target=command.target is not None,
        target=pose_message(command.target or Pose()),
        grip=int(command.grip),
        speed_share=command.speed_share,
    )


def to_command(message: msg.ArmCommand) -> ArmCommand:
    grip = Grip(message.grip) if abs(message.grip) == 1 else Grip.STAY
    return ArmCommand(to_pose(message.target) if message.has_target else None, grip, message.speed_share)


def frame_messages(frame: Frame, camera: str) -> tuple[Image, Image, CameraInfo]:
    """Colour, depth (empty if the camera has none) and intrinsics."""
    head, (height, width) = header(frame.stamp, optical_frame(camera)), frame.color.shape[:2]
    depth = np.empty((0, 0), np.float32) if frame.depth is None else frame.depth.astype(np.float32, copy=False)
    info = CameraInfo(header=head, height=height, width=width, distortion_model="plumb_bob", d=[0.0] * 5)
    info.k, info.r, info.p = frame.intrinsics.ravel(), np.eye(3).ravel(), (frame.intrinsics @ np.eye(3, 4)).ravel()
    return _image_message(frame.color, "rgb8", head), _image_message(depth, "32FC1", head), info


def _image_message(pixels: np.ndarray, encoding: str, head: Header) -> Image:
    height, width = pixels.shape[:2]
    content = byte_array(pixels.tobytes())
    return Image(header=head, height=height, width=width, encoding=encoding, step=pixels[:1].nbytes, data=content)


def to_color(image: Image) -> np.ndarray:
    return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)


def to_frame(color: Image, depth: Image, info: CameraInfo) -> Frame:
    return Frame(
        stamp=stamp_of(color),
        color=to_color(color),
        depth=np.frombuffer(depth.data, np.float32).reshape(depth.height, depth.width) if depth.height else None,
        intrinsics=np.reshape(info.k, (3, 3)),
    )


def joy_message(operator: OperatorInput, stamp: float) -> Joy:
    down = {*operator.buttons, *([] if operator.connected else [UNPLUGGED])}
    buttons = [int(index in down) for index in range(max(Button) + 1)]
    return Joy(header=header(stamp), axes=operator.twist.tolist(), buttons=buttons)


def to_operator_input(message: Joy) -> OperatorInput:
    twist, down = np.array(message.axes, float), {index for index, value in enumerate(message.buttons) if value}
    buttons = frozenset(button for button in Button if button in down)
    if twist.shape != (6,) or not np.isfinite(twist).all() or UNPLUGGED in down:
        return OperatorInput(buttons=buttons - {Button.HOLD}, connected=False)
    return OperatorInput(twist.clip(-1, 1), buttons)


def outcome_message(outcome: Outcome) -> msg.Outcome:
    return msg.Outcome(**asdict(outcome))


def to_outcome(message: msg.Outcome) -> Outcome:
    return Outcome(*(getattr(message, spec.name) for spec in fields(Outcome)))


def sight_message(sight: Sight, stamp: float) -> msg.Sight:
    part, fixture = pose_message(sight.part), pose_message(sight.fixture)
    joints = sight.joints.tolist()
    return msg.Sight(header=header(stamp), part=part, fixture=fixture, joints=joints, succeeded=sight.succeeded)


def to_sight(message: msg.Sight) -> Sight:
    return Sight(to_pose(message.part), to_pose(message.fixture), np.array(message.joints), message.succeeded)


def fields_of(record: Any) -> dict[str, Any]:
    """Of a dataclass that mirrors a message."""
    return {name: byte_array(value) if isinstance(value, bytes) else value for name, value in vars(record).items()}


def from_fields(kind: type[Record], message: Any) -> Record:
    found = {name: getattr(message, name) for name in vars(kind())}
    return kind(**{name: each.tobytes() if isinstance(each, array) else each for name, each in found.items()})

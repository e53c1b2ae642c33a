"""An arm and a camera on ROS. The simulator and the real drivers are served by the same two classes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_workcell.devices import Frame
from rohil_workcell.errors import DeviceError
from rohil_workcell.panda import JOINT_NAMES
from rohil_workcell.safety import COMMAND_TIMEOUT_S, DISARMED, STOPPED, SafeArm
from rohil_workcell.task import View
from rohil_workcell.views import crop

FULL_FRAME_PERIOD_S = 0.1


class ArmServer:
    def __init__(self, node: Node, arm: SafeArm, now: Callable[[], float]) -> None:
        self._node, self._arm, self._now = node, arm, now
        self._fault = arm.state().fault
        self.sequence = 0
        """Of the last command."""
        self._state = topics.ARM_STATE.publisher(node)
        standard: dict[topics.Topic, Callable[[Any], Any]] = {
            topics.CURRENT_POSE: lambda state: PoseStamped(header=state.header, pose=state.pose),
            topics.CURRENT_TWIST: lambda state: TwistStamped(header=state.header, twist=state.twist),
            topics.WRENCH: lambda state: WrenchStamped(header=state.header, wrench=state.wrench),
            topics.JOINT_STATES: lambda state: JointState(
                header=state.header, name=JOINT_NAMES, position=state.joints.tolist()
            ),
        }
        self._standard = [(topic.publisher(node), make) for topic, make in standard.items()]
        topics.ARM_COMMAND.subscribe(node, self._command)
        topics.STOP.subscribe(node, self._stop)
        topics.ENABLE_ARM.serve(node, self._enable)
        topics.TARE.serve(node, self._tare)

    def serve_instead(self, arm: SafeArm) -> None:
        """That of a simulated world built anew. A person's stop holds for it too."""
        if self._arm.state().fault == STOPPED:
            arm.stop()
        self._arm = arm

    def publish(self) -> None:
        state = self._state_message()
        self._state.publish(state)
        for publisher, make in self._standard:
            if publisher.get_subscription_count():
                publisher.publish(make(state))
        if state.fault not in ("", DISARMED, self._fault):
            self._node.get_logger().warning(f"holding: {state.fault}")
        self._fault = state.fault

    def _state_message(self) -> Any:
        return convert.state_message(replace(self._arm.state(), stamp=self._now()))

    def _command(self, message: Any) -> None:
        self.sequence = message.sequence
        if self._now() - convert.stamp_of(message) <= COMMAND_TIMEOUT_S:
            self._arm.command(convert.to_command(message), message.commander)

    def _stop(self, message: Any) -> None:
        (self._arm.stop if message.data else self._arm.release)()
        self.publish()  # In stepped time, nothing else would say so while the actor is stuck.

    def _enable(self, request: Any) -> dict[str, Any]:
        try:
            self._arm.enable(request.commander)
        except DeviceError as refusal:
            return {"refusal": str(refusal), "state": self._state_message()}
        return {"state": self._state_message()}

    def _tare(self, _request: Any) -> dict[str, Any]:
        self._arm.tare()
        return {"success": True}


class CameraServer:
    """Publishes the policy's view under cameras/NAME/view, and the whole frame while anyone listens."""

    def __init__(self, node: Node, name: str, view: View | None) -> None:
        self._name, self._view = name, view
        self._whole, self._cropped = (
            [topic.of(prefix).publisher(node) for topic in (topics.COLOR, topics.DEPTH, topics.CAMERA_INFO)]
            for prefix in (f"cameras/{name}", f"cameras/{name}/view")
        )
        self._whole_stamp = -FULL_FRAME_PERIOD_S

    def publish(self, frame: Frame) -> None:
        if self._view:
            self._send(self._cropped, crop(frame, self._view))
        due = frame.stamp - self._whole_stamp > 0.9 * FULL_FRAME_PERIOD_S
        if due and any(publisher.get_subscription_count() for publisher in self._whole):
            self._whole_stamp = frame.stamp
            self._send(self._whole, frame)

    def _send(self, publishers: list[Any], frame: Frame) -> None:
        for publisher, message in zip(publishers, convert.frame_messages(frame, self._name), strict=True):
            publisher.publish(message)

"""Where each camera is mounted, on TF. ROS's pip wheels have no tf2, so there it is left out."""

import time
from importlib.util import find_spec

from geometry_msgs.msg import Transform, TransformStamped

from rohil_nodes import conversions as convert
from rohil_nodes.process import Process
from rohil_nodes.topics import ARM_STATE, Topic
from rohil_workcell.pose import Pose


def publish_camera_mounts(process: Process) -> None:
    if find_spec("tf2_msgs") is None:
        return
    from tf2_msgs.msg import TFMessage

    node, parents = process.node, {"tool": convert.TOOL_FRAME, "base": convert.BASE_FRAME}
    mounts = [
        _transform(mount.pose, time.time(), parents[mount.fixed_to], convert.optical_frame(name))
        for name, mount in process.setup.mounts().items()
        if mount.pose
    ]
    Topic("tf_static", TFMessage).publisher(node).publish(TFMessage(transforms=mounts))
    moving = Topic("tf", TFMessage, depth=100, latched=False).publisher(node)

    def follow_tool(state: object) -> None:
        if moving.get_subscription_count():
            arm = convert.to_state(state)
            moving.publish(
                TFMessage(transforms=[_transform(arm.pose, arm.stamp, convert.BASE_FRAME, convert.TOOL_FRAME)])
            )

    ARM_STATE.subscribe(node, follow_tool)


def _transform(pose: Pose, stamp: float, parent: str, child: str) -> TransformStamped:
    transform = Transform(
        translation=convert.vector_message(pose.position), rotation=convert.pose_message(pose).orientation
    )
    return TransformStamped(header=convert.header(stamp, parent), child_frame_id=child, transform=transform)

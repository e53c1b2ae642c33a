"""Every topic and service, relative to the graph's namespace."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from rclpy.client import Client
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from rohil_msgs import msg, srv
from sensor_msgs.msg import CameraInfo, Image, JointState, Joy
from std_msgs.msg import Bool, Empty, UInt64
from std_srvs.srv import Trigger


@dataclass(frozen=True)
class Topic:
    name: str
    type: Any
    depth: int = 1
    latched: bool = True
    """A late subscriber gets the last message, so that start-up has no order."""

    def of(self, name: str) -> "Topic":
        return replace(self, name=self.name.format(name))

    def publisher(self, node: Node) -> Publisher:
        return node.create_publisher(self.type, self.name, self._qos)

    def subscribe(self, node: Node, callback: Callable[[Any], None]) -> Subscription:
        return node.create_subscription(self.type, self.name, callback, self._qos)

    @property
    def _qos(self) -> QoSProfile:
        durability = DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE
        return QoSProfile(depth=self.depth, durability=durability)


class Latest:
    """The newest message on a topic."""

    def __init__(self, node: Node, topic: Topic) -> None:
        self.message: Any = None
        topic.subscribe(node, lambda message: setattr(self, "message", message))


@dataclass(frozen=True)
class Service:
    name: str
    type: Any

    def client(self, node: Node) -> Client:
        return node.create_client(self.type, self.name)

    def serve(self, node: Node, answer: Callable[[Any], dict[str, Any] | None]) -> None:
        """`answer` takes the request and returns the response's fields."""
        node.create_service(self.type, self.name, lambda request, _: self.type.Response(**answer(request) or {}))


ARM_STATE = Topic("arm/state", msg.ArmState)
ARM_COMMAND = Topic("arm/command", msg.ArmCommand, depth=10, latched=False)
ENABLE_ARM = Service("arm/enable", srv.EnableArm)
STOP = Topic("arm/stop", Bool, depth=10)
"""True stops the arm until false. It is latched, so it also holds for an arm that is still starting."""
TARE = Service("arm/tare", Trigger)
CURRENT_POSE = Topic("current_pose", PoseStamped, latched=False)
CURRENT_TWIST = Topic("current_twist", TwistStamped, latched=False)
WRENCH = Topic("wrench", WrenchStamped, latched=False)
JOINT_STATES = Topic("joint_states", JointState, latched=False)

COLOR = Topic("{}/image_raw", Image)
DEPTH = Topic("{}/depth", Image)
CAMERA_INFO = Topic("{}/camera_info", CameraInfo)
OBJECT_POSE = Topic("objects/{}", PoseStamped, latched=False)

JOY = Topic("joy", Joy, depth=200)
"""Deep enough that a tap on pause outlasts any stall too short to need a new GO."""
CUE = Topic("cue", msg.Cue)

CONSOLE_JOY = Topic("console/joy", Joy, depth=200)
ACTIVITY = Topic("activity", msg.Activity, latched=False)
CONFIDENCE = Topic("confidence", msg.Confidence, latched=False)
OUTCOME = Topic("outcome", msg.Outcome, depth=100)
HEARTBEAT = Topic("heartbeat", msg.Heartbeat, depth=20, latched=False)

ADD_EPISODE = Service("learner/add_episode", srv.AddEpisode)
SAVE = Service("learner/save", Trigger)
WEIGHTS = Topic("learner/weights", msg.Weights)
UPDATES = Topic("learner/updates", UInt64)

EXCHANGE = Service("exchange", srv.Exchange)
"""Between the courier and a remote learner."""

STEP = Topic("sim/step", UInt64)
"""Let one control period pass, once the command with this sequence number has arrived."""
TRIGGER = Topic("cameras/{}/trigger", Empty)
SIGHT = Topic("sim/sight", msg.Sight)
RESET_SCENE = Service("sim/reset_scene", srv.ResetScene)
STAGE_JOB = Service("sim/stage_job", srv.StageJob)
SIMULATED_OBJECT = replace(OBJECT_POSE, latched=True)
"""In stepped time, a pose that is missed never comes again."""

# Other programs call these, so they lie outside the graph's namespace.
SKILLS = "/rohil/skills"
FIND_SKILLS = Service(f"{SKILLS}/find", srv.FindSkills)
LIST_SKILLS = Service(f"{SKILLS}/list", srv.ListSkills)
ADD_SKILL = Service(f"{SKILLS}/add", srv.AddSkill)
GET_ACTION = Service(f"{SKILLS}/act", srv.GetAction)
EXECUTE_SKILL, LEARN_SKILL = f"{SKILLS}/execute", f"{SKILLS}/learn"

"""The Panda as MJCF: Franka's published kinematics, limits and masses, in primitive shapes."""

from dataclasses import dataclass

import mujoco
import numpy as np

from rohil_sim.mjcf import Element, add, placed
from rohil_workcell import panda
from rohil_workcell.pose import Pose, rotation_matrix

READY_JOINTS = np.array([0, -np.pi / 4, 0, -3 * np.pi / 4, 0, np.pi / 2, np.pi / 4])
FLANGE_M = 0.107
TOOL_M = 0.1034
"""From the flange to the point between the fingertips."""
GRASP_N_PER_M = 10_000
ROBOT_CONTACT = {"contype": 0, "conaffinity": 1}
"""Collides with the surroundings, but not with itself."""

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Link:
    """Modified Denavit-Hartenberg parameters, and the link's mass, centre of mass and inertia."""

    a_m: float
    d_m: float
    alpha_deg: float
    mass_kg: float
    center_m: Triple
    inertia: Triple

    @property
    def pose(self) -> Pose:
        twist = rotation_matrix([np.radians(self.alpha_deg), 0, 0])
        return Pose(np.array([self.a_m, 0, 0]), twist) @ Pose(np.array([0, 0, self.d_m]))


LINKS = (
    Link(0, 0.333, 0, 4.9707, (0.0039, 0.0021, -0.0476), (0.7034, 0.7066, 0.0091)),
    Link(0, 0, -90, 0.6469, (-0.0031, -0.0287, 0.0035), (0.0080, 0.0281, 0.0260)),
    Link(0, 0.316, 90, 3.2286, (0.0275, 0.0393, -0.0665), (0.0372, 0.0362, 0.0108)),
    Link(0.0825, 0, 90, 3.5879, (-0.0532, 0.1044, 0.0275), (0.0259, 0.0196, 0.0283)),
    Link(-0.0825, 0.384, -90, 1.2259, (-0.0120, 0.0411, -0.0384), (0.0355, 0.0295, 0.0086)),
    Link(0, 0, 90, 1.6666, (0.0601, -0.0141, -0.0105), (0.0020, 0.0044, 0.0054)),
    Link(0.088, 0, 90, 0.7355, (0.0105, -0.0043, 0.0616), (0.0125, 0.0100, 0.0048)),
)


def add_panda(model: Element, world: Element, stiction_nm: float) -> Element:
    """Adds the arm, at the origin, and its impedance actuators. Returns the body at the tool's frame."""
    add(world, "geom", type="cylinder", size=(0.08, 0.07), pos=(0, 0, 0.07), material="shell", **ROBOT_CONTACT)
    body = world
    for index, link in enumerate(LINKS):
        if np.any(link.pose.position):
            _limb(body, link.pose.position)
        body = add(body, "body", name=f"link{index + 1}", gravcomp=1, **placed(link.pose))
        add(body, "inertial", mass=link.mass_kg, pos=link.center_m, diaginertia=link.inertia)
        torque = panda.JOINT_TORQUE_NM[index]
        add(
            body,
            "joint",
            name=panda.JOINT_NAMES[index],
            range=(panda.JOINT_LOWER_RAD[index], panda.JOINT_UPPER_RAD[index]),
            actuatorfrcrange=(-torque, torque),
            actuatorgravcomp="true",
            armature=0.1,
            damping=0.5,
            frictionloss=stiction_nm / (1 if index < 4 else 4),
        )
    _limb(body, np.array([0, 0, FLANGE_M - 0.04]), radius=0.04)
    tool = _add_hand(body)
    add(add(world, "body", name="setpoint", mocap="true"), "site", name="setpoint", group=4)
    _add_actuators(model)
    return tool


def arm_links(model: mujoco.MjModel) -> list[int]:
    return [model.body(f"link{index + 1}").id for index in range(len(LINKS))]


def add_grasped_body(tool: Element) -> Element:
    """A body that never leaves the grasp, but gives a little as finger pads and gearboxes do."""
    part = add(tool, "body", name="part", gravcomp=1)
    for axis in np.eye(3):
        add(part, "joint", type="slide", axis=axis, stiffness=GRASP_N_PER_M, damping=60, armature=0.3)
    return part


def _limb(body: Element, end: np.ndarray, radius: float = 0.055) -> None:
    add(body, "geom", type="capsule", size=radius, fromto=(0, 0, 0, *end), material="shell", **ROBOT_CONTACT)


def _add_hand(wrist: Element) -> Element:
    mount = Pose.from_vector([0, 0, FLANGE_M + TOOL_M, 0, 0, -np.pi / 4])
    tool = add(wrist, "body", name="tool", gravcomp=1, **placed(mount))
    add(tool, "inertial", mass=0.73, pos=(-0.01, 0, 0.03 - TOOL_M), diaginertia=(0.0025, 0.001, 0.0017))
    add(tool, "site", name="tool", group=4)
    add(tool, "geom", type="box", size=(0.025, 0.1, 0.03), pos=(0, 0, -0.073), material="shell", **ROBOT_CONTACT)
    for name, side in (("left", 1), ("right", -1)):
        finger = add(tool, "body", name=name, gravcomp=1)
        travel = (0, panda.GRIPPER_WIDTH_M / 2)
        add(finger, "joint", name=name, type="slide", axis=(0, side, 0), range=travel, armature=0.1)
        shape = {"type": "box", "mass": 0.008, **ROBOT_CONTACT}
        add(finger, "geom", size=(0.01, 0.006, 0.018), pos=(0, side * 0.01, -0.027), material="shell", **shape)
        add(finger, "geom", size=(0.009, 0.005, 0.009), pos=(0, side * 0.005, 0), material="rubber", **shape)
    return tool


def _add_actuators(model: Element) -> None:
    actuators, spring = add(model, "actuator"), {"site": "tool", "refsite": "setpoint"}
    for finger in ("left", "right"):
        add(actuators, "position", joint=finger, kp=800, kv=100, forcerange=(-20, 20))
    for axis in np.eye(6)[:3]:
        add(actuators, "position", gear=axis, kp=panda.STIFFNESS_N_PER_M, kv=panda.DAMPING_NS_PER_M, **spring)
    add(actuators, "orientation", kp=panda.STIFFNESS_NM_PER_RAD, kv=panda.DAMPING_NMS_PER_RAD, **spring)

"""The simulated Panda as an `ArmDriver`."""

import mujoco
import numpy as np

from rohil_sim.mjcf import wxyz
from rohil_sim.panda import READY_JOINTS
from rohil_workcell import panda
from rohil_workcell.devices import ArmState, Grip
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose

NULLSPACE_STIFFNESS, NULLSPACE_DAMPING = 10.0, 3.0
BIAS_WANDER_S = 60.0
FINGERS = slice(7, 9)


def reach(model: mujoco.MjModel, data: mujoco.MjData, pose: Pose, rate: float = 0.3, iterations: int = 100) -> None:
    """Inverse kinematics by Newton's method, from the joints that `data` has."""
    for _ in range(iterations):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        joints = data.qpos[:7] + rate * np.linalg.pinv(tool_jacobian(model, data)) @ _tool_pose(data).error_to(pose)
        data.qpos[:7] = joints.clip(panda.JOINT_LOWER_RAD, panda.JOINT_UPPER_RAD)


def wrench_estimator(jacobian: np.ndarray) -> np.ndarray:
    """The matrix from joint torques to the wrench at the tool."""
    return np.linalg.solve(jacobian @ jacobian.swapaxes(-1, -2) + 1e-6 * np.eye(6), jacobian)


def _tool_pose(data: mujoco.MjData) -> Pose:
    site = data.site("tool")
    return Pose(site.xpos.copy(), site.xmat.reshape(3, 3).copy())


def tool_jacobian(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    jacobian = np.empty((6, model.nv))
    mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site("tool").id)
    return jacobian[:, :7]


class MujocoArm:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, grasp_m: float, bias_n: float) -> None:
        self._model, self._data = model, data
        self._setpoint = model.body("setpoint").mocapid[0]
        self._shut_m, self._bias_n = grasp_m / 2, bias_n
        self._bias_phase = np.zeros(2)
        self._posture = READY_JOINTS
        self._state: ArmState

    def state(self) -> ArmState:
        return self._state

    def start(self) -> None:
        self.set_target(self._state.pose)

    def set_target(self, pose: Pose) -> None:
        self._data.mocap_pos[self._setpoint], self._data.mocap_quat[self._setpoint] = pose.position, wxyz(pose)

    def grip(self, grip: Grip) -> None:
        if grip != Grip.STAY:
            self._data.ctrl[:2] = panda.GRIPPER_WIDTH_M / 2 if grip == Grip.OPEN else self._shut_m

    def place(self, pose: Pose, rng: np.random.Generator, stamp: float) -> None:
        """Put the tool at `pose`, at rest and gripping."""
        data = self._data
        data.qpos[:7], data.qpos[FINGERS] = READY_JOINTS, self._shut_m
        data.qpos[0] = np.arctan2(pose.position[1], pose.position[0])
        reach(self._model, data, pose)
        if max(_tool_pose(data).distance_to(pose)) > 1e-3:
            raise InputError("the arm cannot reach reset.pose; check it and the bench's task_frame")
        self._bias_phase = rng.uniform(0, 2 * np.pi, 2)
        self.set_target(pose)
        self.grip(Grip.CLOSE)
        self.rest(stamp)

    def rest(self, stamp: float) -> None:
        """After the joints were set by hand."""
        self._posture = self._data.qpos[:7].copy()
        mujoco.mj_forward(self._model, self._data)
        self.sense(stamp)

    def sense(self, stamp: float) -> None:
        """Read the sensors after a physics step, and set the torque that keeps the elbow in place."""
        data, jacobian = self._data, tool_jacobian(self._model, self._data)
        joints, speeds = data.qpos[:7].copy(), data.qvel[:7]
        torque_to_wrench = wrench_estimator(jacobian)
        posture = NULLSPACE_STIFFNESS * (self._posture - joints) - NULLSPACE_DAMPING * speeds
        data.qfrc_applied[:7] = posture - jacobian.T @ (torque_to_wrench @ posture)
        # Like the robot, estimate the wrench from joint torques, so that friction shows in it.
        wrench = torque_to_wrench @ data.qfrc_constraint[:7]
        if self._bias_n:
            yaw, pitch = self._bias_phase + 2 * np.pi * data.time / BIAS_WANDER_S * np.array([1, 0.37])
            direction = np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)
            wrench[:3] += self._bias_n * np.array(direction)
        opening = float(data.qpos[FINGERS].sum()) / panda.GRIPPER_WIDTH_M
        self._state = ArmState(stamp, _tool_pose(data), jacobian @ speeds, wrench, joints, opening)

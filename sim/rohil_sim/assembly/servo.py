"""What the control loop and the safety layer do to a level hand's commands, for a whole batch.

A pose here is x, y, z and yaw in the task frame.
"""

import numpy as np

from rohil_sim.assembly.model import TICKS
from rohil_sim.mujoco.arm import FINGERS, wrench_estimator
from rohil_sim.panda import arm_links
from rohil_sim.physics.benches import Benches
from rohil_workcell import panda
from rohil_workcell.assembly.facts import Hand, turned_about_z
from rohil_workcell.assembly.jobs import TASK
from rohil_workcell.control import MAX_CARRY
from rohil_workcell.devices import Grip
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, Limits
from rohil_worker.mechanics import arm_jacobian


class BatchServo:
    def __init__(self, benches: Benches, frame: Pose) -> None:
        self._benches, self._origin, self._limits = benches, frame.position, Limits.of(TASK, frame)
        model, arrays, limits = benches.model, benches.arrays, self._limits
        tool, setpoint, self._links = model.body("tool").id, model.body("setpoint").mocapid[0], arm_links(model)
        self._position, self._rotation = arrays["xpos"][:, tool], arrays["xmat"][:, tool]
        self._velocity, self._torques = arrays["sensordata"], arrays["qfrc_constraint"][:, :7]
        self._setpoint_position, self._setpoint_quat = (
            arrays[name][:, setpoint] for name in ("mocap_pos", "mocap_quat")
        )
        self._box = np.append(limits.low_m, -limits.turn_rad[2]), np.append(limits.high_m, limits.turn_rad[2])
        self._scale = np.array([TASK.action_scale.translation_m] * 3 + [np.radians(TASK.action_scale.rotation_deg)])
        self._target, self._setpoint = np.zeros((2, len(benches), 4))

    def begin(self, benches: np.ndarray) -> None:
        self._target[benches] = self._setpoint[benches] = self._pose()[benches]

    def grip(self, grips: np.ndarray) -> None:
        changed = grips != Grip.STAY
        self._benches.arrays["ctrl"][changed, :2] = (grips[changed, None] == Grip.OPEN) * panda.GRIPPER_WIDTH_M / 2

    def move(self, strides: np.ndarray) -> np.ndarray:
        """For one period. Returns the largest force on the way."""
        pose = self._pose()
        behind = self._target - pose
        in_tool = turned_about_z(behind, -pose[:, 3]).clip(-MAX_CARRY[0], MAX_CARRY[0])
        carry = np.column_stack([turned_about_z(in_tool, pose[:, 3]), behind[:, 3].clip(-MAX_CARRY[5], MAX_CARRY[5])])
        self._target = pose + strides * self._scale + carry
        goal = self._target.clip(*self._box)
        torques = np.empty((*self._torques.shape, TICKS))
        for tick in range(TICKS):
            self._tick(goal)
            self._benches.step()
            torques[..., tick] = self._torques
        return np.linalg.norm(self._to_force @ torques, axis=1).max(axis=1)

    def hand(self) -> Hand:
        pose, arrays = self._pose(), self._benches.arrays
        jacobian = arm_jacobian(arrays["xpos"], arrays["xmat"], self._links, self._position)
        self._to_force = wrench_estimator(jacobian)[:, :3]
        force = (self._to_force @ self._torques[..., None])[..., 0]
        return Hand(pose[:, :3], pose[:, 3], self._velocity.copy(), force, arrays["qpos"][:, FINGERS].sum(axis=1))

    def _pose(self) -> np.ndarray:
        pose = np.empty_like(self._setpoint)
        pose[:, :3], pose[:, 3] = self._position - self._origin, np.arctan2(self._rotation[:, 3], self._rotation[:, 0])
        return pose

    def _tick(self, goal: np.ndarray) -> None:
        """`SafeArm.tick`: creep towards the goal, on a leash."""
        limits, pose = self._limits, self._pose()
        crept = self._setpoint + _limited(goal - self._setpoint, limits.speed_m_s * TICK_S, limits.turn_rad_s * TICK_S)
        lead = crept - pose
        speed = np.vecdot(self._velocity, lead[:, :3]) / _length(lead)
        self._setpoint = pose + _limited(lead, limits.leash[0] * limits.leash_share(speed), limits.leash[1])
        half_yaw = self._setpoint[:, 3] / 2
        self._setpoint_position[:] = self._origin + self._setpoint[:, :3]
        self._setpoint_quat[:, 1], self._setpoint_quat[:, 2] = np.cos(half_yaw), np.sin(half_yaw)


def _length(moves: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(moves[:, :3], moves[:, :3])) + 1e-12


def _limited(moves: np.ndarray, metres: float | np.ndarray, radians: float) -> np.ndarray:
    moves[:, :3] *= np.minimum(metres / _length(moves), 1)[:, None]
    moves[:, 3] = np.minimum(np.maximum(moves[:, 3], -radians), radians)
    return moves

"""The safety layer. It runs beside the arm's driver, below every policy, operator and reset."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rohil_workcell import panda
from rohil_workcell.devices import ArmCommand, ArmDriver, ArmState, Grip
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose, limit_norm
from rohil_workcell.task import Task

TICK_S = 0.01
COMMAND_TIMEOUT_S = 0.3
TRIP_SPEED_M_S = 0.25
JOINT_MARGIN_RAD = 0.1
ELBOW_DRIFT_RAD = 0.6
BOX_MARGIN = (0.02, 0.15)
"""Metres and radians outside the box at which the arm trips, or refuses to be armed."""
MAX_TARE_N = 10.0
SPRING_SHARE = 0.5
"""Of the force limit, what the impedance spring may exert. The rest is left for impacts."""
MAX_LEASH_M = 0.01
"""A spring stretched further would fling a tool that comes free past TRIP_SPEED_M_S."""
IMPACT_NS_PER_M = 250.0
"""Peak force per unit of speed when the tool meets a stiff fixture."""
DISARMED = "the arm is not armed yet"
SILENT = "the arm's node is silent"
STOPPED = "the arm is stopped until someone recovers it at the console"


@dataclass(frozen=True, eq=False)
class Limits:
    frame: Pose
    """The task frame, in the base frame."""
    low_m: np.ndarray
    high_m: np.ndarray
    upright: np.ndarray
    """The tool's rotation, in the task frame, that `turn_rad` counts from."""
    turn_rad: np.ndarray
    speed_m_s: float
    turn_rad_s: float
    force_n: float
    torque_nm: float

    @classmethod
    def of(cls, task: Task, frame: Pose) -> Self:
        safety = task.safety
        return cls(
            frame=frame,
            low_m=np.array(safety.low_m),
            high_m=np.array(safety.high_m),
            upright=task.reset.pose.pose.rotation,
            turn_rad=np.radians(safety.rotation_deg),
            speed_m_s=min(safety.max_speed_m_s, (1 - SPRING_SHARE) * safety.max_force_n / IMPACT_NS_PER_M),
            turn_rad_s=math.radians(safety.max_turn_deg_s),
            force_n=safety.max_force_n,
            torque_nm=safety.max_torque_nm,
        )

    @property
    def leash(self) -> tuple[float, float]:
        """How far, in metres and radians, the set point may be from the tool."""
        return (
            min(SPRING_SHARE * self.force_n / panda.STIFFNESS_N_PER_M, MAX_LEASH_M),
            SPRING_SHARE * self.torque_nm / panda.STIFFNESS_NM_PER_RAD,
        )

    def leashed(self, setpoint: Pose, state: ArmState) -> Pose:
        """The leash shortens as the tool speeds along it, so that full push and full speed never meet a wall."""
        metres, radians = self.leash
        lead = setpoint.position - state.pose.position
        speed = float(state.twist[:3] @ lead) / max(math.hypot(*lead), 1e-9)
        return state.pose.towards(setpoint, float(self.leash_share(speed)) * metres, radians)

    def leash_share(self, speed_m_s: float | np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(1 - speed_m_s / (2 * self.speed_m_s), 0), 1)

    def clamp(self, pose: Pose) -> Pose:
        """The nearest pose in the box."""
        origin = Pose(rotation=self.upright)
        offset = origin.error_to(self.frame.inverse() @ pose)
        low, high = np.append(self.low_m, -self.turn_rad), np.append(self.high_m, self.turn_rad)
        return self.frame @ origin.moved(offset.clip(low, high))


class SafeArm:
    """An `Arm` over an `ArmDriver`. It starts disarmed. Call `tick` every TICK_S.

    A command only sets a goal, inside the box. The set point that the driver sees creeps towards it at the
    speed limit and stays on a short leash from the tool, which bounds the force. Whatever goes wrong, the set
    point becomes the measured pose, and the gripper is left as it is.
    """

    def __init__(self, driver: ArmDriver, limits: Limits, now: Callable[[], float]) -> None:
        self._driver, self._limits, self._now = driver, limits, now
        self._fault, self._stopped = DISARMED, False
        self._goal: Pose | None = None
        self._speed_share = 1.0
        self._setpoint: Pose | None = None
        self._commander = ""
        self._commanded_at = -math.inf
        self._zero_wrench = np.zeros(6)
        self._joint_range = (panda.JOINT_LOWER_RAD, panda.JOINT_UPPER_RAD)

    def state(self) -> ArmState:
        state = self._driver.state()
        return replace(state, wrench=state.wrench - self._zero_wrench, fault=STOPPED if self._stopped else self._fault)

    def enable(self, commander: str = "") -> None:
        """Arm for `commander` alone. Another takes over only once this one has fallen silent."""
        if self._stopped:
            raise DeviceError(STOPPED)
        if commander != self._commander and not self._is_stale():
            raise DeviceError("the arm is obeying another commander")
        self.trip(DISARMED)
        self._driver.start()
        self._hold()
        state = self.state()
        self._joint_range = _joint_range_from(state.joints)
        if hazard := self._hazard(state) or self._outside_box(state.pose):
            self._fault = hazard
            raise DeviceError(hazard)
        self._commander, self._commanded_at, self._fault = commander, self._now(), ""

    def command(self, command: ArmCommand, commander: str = "") -> None:
        if self._fault or commander != self._commander:
            return
        self._commanded_at = self._now()
        if command.target is not None and not command.target.is_finite():
            self.trip("a command was not finite")
            return
        if outside := self._outside_box(self._driver.state().pose):
            self.trip(outside)
            return
        if command.target is not None:
            self._goal = self._limits.clamp(command.target)
            self._speed_share = min(command.speed_share, 1.0) if command.speed_share > 0 else 0.0
        elif self._goal is not None:
            self._hold()
        if command.grip != Grip.STAY:
            self._driver.grip(command.grip)

    def tare(self) -> None:
        # A tare made in contact must not hide much of that force from the limit.
        wrench = self._driver.state().wrench
        self._zero_wrench = np.append(limit_norm(wrench[:3], MAX_TARE_N), limit_norm(wrench[3:], 2.0))

    def trip(self, cause: str) -> None:
        """Hold, and ignore commands until `enable`."""
        if not self._fault:
            self._fault = cause
            self._hold()
            self._driver.grip(Grip.STAY)

    def stop(self) -> None:
        """Trip, and refuse `enable` until `release`, so that no program can undo a person's stop."""
        self.trip(DISARMED)
        self._stopped = True

    def release(self) -> None:
        """The arm stays disarmed."""
        self._stopped = False

    def forget(self) -> None:
        """Disarm, after a simulator has put the arm somewhere else."""
        self._fault, self._goal, self._setpoint = DISARMED, None, None

    def tick(self) -> None:
        state, limits = self.state(), self._limits
        if not self._fault and (hazard := self._hazard(state)):
            self.trip(hazard)
        if self._goal is not None and self._is_stale():
            self._hold()
        if self._setpoint is None or not (state.pose.is_finite() and np.isfinite(state.twist).all()):
            return
        if self._goal is not None:
            seconds = self._speed_share * TICK_S
            self._setpoint = self._setpoint.towards(self._goal, limits.speed_m_s * seconds, limits.turn_rad_s * seconds)
        # Holding too: an arm that someone pushes away must not spring back.
        self._setpoint = limits.leashed(self._setpoint, state)
        self._driver.set_target(self._setpoint)

    def _hold(self) -> None:
        self._goal = None
        measured = self._driver.state().pose
        if measured.is_finite():
            self._setpoint = measured
            self._driver.set_target(measured)

    def _is_stale(self) -> bool:
        return self._now() - self._commanded_at > COMMAND_TIMEOUT_S

    def _hazard(self, state: ArmState) -> str:
        if fault := self._driver.state().fault:
            return fault
        if not math.isfinite(state.twist.sum() + state.wrench.sum() + state.joints.sum()):
            return "the arm's state is not finite"
        if (speed := math.hypot(*state.twist[:3])) > TRIP_SPEED_M_S:
            return f"the tool moved at {speed:.2f} m/s"
        if (force := math.hypot(*state.wrench[:3])) > self._limits.force_n:
            return f"a force of {force:.0f} N passed the limit of {self._limits.force_n:g} N"
        if (torque := math.hypot(*state.wrench[3:])) > self._limits.torque_nm:
            return f"a torque of {torque:.1f} N·m passed the limit of {self._limits.torque_nm:g} N·m"
        beyond = (state.joints < self._joint_range[0]) | (state.joints > self._joint_range[1])
        if beyond.any():
            joint = int(beyond.argmax())
            return "the elbow drifted" if joint == panda.ELBOW_JOINT else f"joint {joint + 1} is near its limit"
        return ""

    def _outside_box(self, pose: Pose) -> str:
        metres, radians = pose.distance_to(self._limits.clamp(pose))
        if metres <= BOX_MARGIN[0] and radians <= BOX_MARGIN[1]:
            return ""
        return (
            f"the tool is {metres * 100:.0f} cm and {math.degrees(radians):.0f}° outside the safety box; "
            "press the user stop and guide it back by hand"
        )


def _joint_range_from(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inside the margins, or no further into them than now, so that an arm that tripped can back out."""
    slack, margins = 0.01, (JOINT_MARGIN_RAD / 3, JOINT_MARGIN_RAD)
    lower = panda.JOINT_LOWER_RAD + (joints - slack - panda.JOINT_LOWER_RAD).clip(*margins)
    upper = panda.JOINT_UPPER_RAD - (panda.JOINT_UPPER_RAD - joints - slack).clip(*margins)
    elbow = panda.ELBOW_JOINT
    lower[elbow] = max(lower[elbow], joints[elbow] - ELBOW_DRIFT_RAD)
    upper[elbow] = min(upper[elbow], joints[elbow] + ELBOW_DRIFT_RAD)
    return lower, upper

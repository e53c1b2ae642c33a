"""A Franka arm and hand through franky, using only what its builds for the Panda and the FR3 share.

While a cable is out, a libfranka call can wait for minutes. So every such call is made on a thread that we
can abandon, and callers see only its newest result.
"""

import ipaddress
import os
import queue
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import franky
import numpy as np

from rohil_workcell import panda
from rohil_workcell.bench import Payload
from rohil_workcell.devices import ArmState, Grip
from rohil_workcell.drivers.checks import FRANKY_BUILDS
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.safety import JOINT_MARGIN_RAD, MAX_TARE_N, Limits

POLL_S = 0.004
STALE_S = 0.1
ANSWER_S = 10.0
"""How long connecting, or starting control, may take."""
HANG_UP_S = 2.0
POSTURE_NM_PER_RAD, POSTURE_NMS_PER_RAD = 10.0, 3.0
TOOL_LEVER_M = np.array([0.9, 0.9, 0.9, 0.7, 0.3, 0.3, 0.1])
"""About how far the tool can be from each joint's axis."""
REFLEX_MARGIN = (MAX_TARE_N, 2.0)
"""N and N·m over the limits. The robot's reflex knows no tare, and `SafeArm` should trip before it."""
PAYLOAD_RADIUS_M = 0.05

NOT_STARTED = "control has not been started"
SILENT = "the robot's state stopped updating; check its network cable"
MODE_FAULTS = {
    franky.RobotMode.UserStopped: "the robot's user stop is pressed",
    franky.RobotMode.Guiding: "the robot is being guided by hand",
    franky.RobotMode.Reflex: "the robot stopped with a reflex",
}


class PandaDriver:
    """An `ArmDriver`. It only watches the arm until `start`. Call it from one thread at a time."""

    def __init__(self, robot_ip: str, limits: Limits, payload: Payload) -> None:
        self._robot_ip, self._limits, self._payload = robot_ip, limits, payload
        self._link = self._connect()

    def state(self) -> ArmState:
        return self._link.state()

    def start(self) -> None:
        if not self._link.is_alive():
            self._link.close()  # The robot takes one client at a time.
            self._link = self._connect()
        self._link.start()

    def set_target(self, pose: Pose) -> None:
        self._link.set_target(pose)

    def grip(self, grip: Grip) -> None:
        """Queue a move behind the one under way, in place of any that waits. STAY only withdraws."""
        self._link.grip(grip)

    def success_rate(self) -> float:
        """The share of the last 100 control commands that reached the robot in time; 0 while idle."""
        return self._link.success_rate

    def close(self) -> None:
        """End control. The robot then holds its joints by itself, and the fingers stay as they are."""
        self._link.close()

    def _connect(self) -> "_Link":
        return _Link(self._robot_ip, self._limits, self._payload)


class _Link:
    """One connection to the arm and its hand. A fault stays until `start`; a lost link is not reused."""

    def __init__(self, robot_ip: str, limits: Limits, payload: Payload) -> None:
        self._robot_ip, self._realtime = robot_ip, realtime_config(robot_ip)
        self._limits, self._payload = limits, payload
        self.success_rate = 0.0
        self._reading: ArmState
        self._robot_ms, self._read_at, self._mode = -1, 0.0, franky.RobotMode.Idle
        self._opening = 0.0
        self._commands = threading.Condition()  # Guards the next four. Never held across the network.
        self._fault = ""
        self._motion: franky.CartesianImpedanceTrackingMotion | None = None
        self._next_grip = self._last_grip = Grip.STAY
        self._start_wanted, self._closed = threading.Event(), threading.Event()
        self._answers: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        for serve in (self._serve_arm, self._serve_hand):
            self._threads.append(threading.Thread(target=serve, name="panda", daemon=True))
            self._threads[-1].start()
            self._await_answer(f"cannot connect to the robot at {robot_ip}")

    def is_alive(self) -> bool:
        return not self._closed.is_set() and self._age_s() < STALE_S

    def state(self) -> ArmState:
        # Under control the arm's thread judges silence, so that a pause of Python is not taken for one.
        if self._motion and self._age_s() > 5 * STALE_S:
            self._trip(SILENT)
        fault = self._fault
        if not fault and not self._motion:
            fault = SILENT if self._age_s() > STALE_S else MODE_FAULTS.get(self._mode, NOT_STARTED)
        return replace(self._reading, gripper=self._opening, fault=fault)

    def start(self) -> None:
        with self._commands:
            self._next_grip = self._last_grip = Grip.STAY
        self._start_wanted.set()
        self._await_answer("cannot start control")

    def set_target(self, pose: Pose) -> None:
        with self._commands:
            if not pose.is_finite():
                self._trip("a target was not finite")
            elif not self._fault:
                self._aim(pose)

    def grip(self, grip: Grip) -> None:
        with self._commands:
            if self._motion and not self._fault:
                self._next_grip = grip
                self._commands.notify()

    def close(self) -> None:
        self._lose("the connection to the robot is closed")
        deadline = time.monotonic() + HANG_UP_S
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _await_answer(self, failure: str) -> None:
        try:
            refusal = self._answers.get(timeout=ANSWER_S)
        except queue.Empty:
            refusal = f"no answer in {ANSWER_S:g} s; check the address and the cable"
            self._lose(refusal)  # A late answer must not start anything.
        if refusal:
            if self._closed.is_set():
                self.close()
            raise DeviceError(f"{failure}: {refusal}")

    def _age_s(self) -> float:
        return time.monotonic() - self._read_at

    def _aim(self, pose: Pose) -> None:
        if self._motion:
            quaternion = pose.quaternion  # franky refuses a rotation that is off by 1e-6.
            target = franky.Affine(pose.position, quaternion / np.linalg.norm(quaternion))
            self._motion.set_reference(franky.CartesianReference(target=target))

    def _trip(self, cause: str) -> None:
        with self._commands:
            self._next_grip = Grip.STAY
            if self._motion and not self._fault:
                self._aim(self._reading.pose)
            self._fault = self._fault or cause

    def _lose(self, cause: str) -> None:
        with self._commands:
            self._trip(cause)
            self._closed.set()
            self.success_rate = 0.0
            self._commands.notify()

    @contextmanager
    def _until_lost(self) -> Iterator[None]:
        """Whatever ends one of our threads ends the link, and becomes its fault."""
        try:
            yield
        except Exception as error:
            self._lose(f"the link to the robot is lost: {_explain(error)}")
            self._answers.put(_explain(error))

    def _serve_arm(self) -> None:
        with self._until_lost():
            ordinary = _scheduling()
            # franky's destructor stops any motion and hangs up, so the robot lives only in this frame.
            robot = franky.Robot(self._robot_ip, realtime_config=self._realtime)
            # Newer libfranka makes the connecting thread real-time, for the control thread to inherit.
            # Python must not keep that priority, or it would hold up the 1 kHz loop.
            realtime = _scheduling()
            os.sched_setscheduler(0, *ordinary)
            self._read(robot)
            self._answers.put("")
            while not self._closed.wait(POLL_S):
                self._read(robot)
                if self._start_wanted.is_set():
                    self._start_wanted.clear()
                    self._answers.put(self._start(robot, realtime))

    def _read(self, robot: franky.Robot) -> franky.RobotState:
        if self._motion and not robot.is_in_control:
            self._trip(_why_control_ended(robot))
            self._motion = None
        asked_at = time.monotonic()
        raw = robot.state
        if raw.time.to_msec() != self._robot_ms:
            self._reading = _arm_state(raw, robot.model)
            self._robot_ms, self._read_at, self._mode = raw.time.to_msec(), time.monotonic(), raw.robot_mode
            self.success_rate = raw.control_command_success_rate
        elif asked_at - self._read_at > STALE_S:
            self._trip(SILENT)
        return raw

    def _start(self, robot: franky.Robot, realtime: tuple[int, os.sched_param]) -> str:
        """Hold the measured pose, or say why not."""
        if self._mode in (franky.RobotMode.UserStopped, franky.RobotMode.Guiding):
            return f"{MODE_FAULTS[self._mode]}; release it"
        if not self._motion:
            try:
                self._take_control(robot, realtime)
            except (franky.CommandException, franky.ControlException) as refusal:
                return _explain(refusal)
        with self._commands:
            if self._closed.is_set() or not self._motion:
                return self._fault
            self._aim(self._reading.pose)
            self._fault = ""
        return ""

    def _take_control(self, robot: franky.Robot, realtime: tuple[int, os.sched_param]) -> None:
        robot.recover_from_errors()
        _configure(robot, self._limits, self._payload)
        # Until it is given a target, the motion holds the pose of its own first cycle.
        motion = _impedance(self._limits, self._read(robot).q)
        if self._closed.is_set():
            return
        with _scheduled(realtime):
            robot.move(motion, asynchronous=True)
        while self._read(robot).robot_mode != franky.RobotMode.Move:
            if not robot.is_in_control:
                raise franky.ControlException(_why_control_ended(robot))
            if self._closed.wait(POLL_S):
                return
        with self._commands:
            self._motion, self._fault = motion, self._fault or NOT_STARTED

    def _serve_hand(self) -> None:
        """Follow the width. Each reading blocks for 100 ms and each move for longer, hence two threads."""
        with self._until_lost():
            hand = franky.Gripper(self._robot_ip)
            first = hand.state
            if first.max_width < panda.GRIPPER_WIDTH_M / 10:
                raise DeviceError("the hand has not been homed; empty it and initialise it in Desk")
            self._opening = _opening(first.width)
            mover = threading.Thread(target=self._move_hand, args=(hand, first.max_width), daemon=True)
            mover.start()
            self._threads.append(mover)
            self._answers.put("")
            while not self._closed.wait(0.02):
                self._opening = _opening(hand.width)

    def _move_hand(self, hand: franky.Gripper, open_m: float) -> None:
        with self._until_lost():
            while grip := self._await_grip():
                try:
                    _move_fingers(hand, grip, open_m)
                except franky.CommandException as refusal:
                    self._trip(f"the hand refused to move: {_explain(refusal)}")

    def _await_grip(self) -> Grip | None:
        """The next change of grip, or None once closed. A repeated grasp would loosen the part."""
        with self._commands:
            self._commands.wait_for(
                lambda: self._closed.is_set() or self._next_grip not in (Grip.STAY, self._last_grip)
            )
            if self._closed.is_set():
                return None
            self._last_grip, self._next_grip = self._next_grip, Grip.STAY
            return self._last_grip


def realtime_config(robot_ip: str) -> franky.RealtimeConfig:
    """Only a protocol simulator, on loopback, may be driven without a real-time kernel."""
    try:
        simulated = ipaddress.IPv4Address(robot_ip).is_loopback
    except ValueError:
        raise DeviceError(f"robot_ip is {robot_ip!r}; it must be the control box's IPv4 address") from None
    return franky.RealtimeConfig.Ignore if simulated else franky.RealtimeConfig.Enforce


def _scheduling() -> tuple[int, os.sched_param]:
    """The calling thread's policy and priority."""
    return os.sched_getscheduler(0), os.sched_getparam(0)


@contextmanager
def _scheduled(scheduling: tuple[int, os.sched_param]) -> Iterator[None]:
    before = _scheduling()
    os.sched_setscheduler(0, *scheduling)
    try:
        yield
    finally:
        os.sched_setscheduler(0, *before)


def _configure(robot: franky.Robot, limits: Limits, payload: Payload) -> None:
    # A mass needs a plausible inertia, and a solid ball's is near enough at our speeds.
    inertia = 0.4 * payload.mass_kg * PAYLOAD_RADIUS_M**2 * np.eye(3)
    robot.set_load(payload.mass_kg, list(payload.center_m), inertia.ravel().tolist())
    force_n, torque_nm = limits.force_n + REFLEX_MARGIN[0], limits.torque_nm + REFLEX_MARGIN[1]
    joints_nm = np.minimum(force_n * TOOL_LEVER_M + torque_nm, panda.JOINT_TORQUE_NM)
    robot.set_collision_behavior(joints_nm.tolist(), [force_n] * 3 + [torque_nm] * 3)


def _impedance(limits: Limits, posture: np.ndarray) -> franky.CartesianImpedanceTrackingMotion:
    # Not franky's tracker: it aims at the robot's raw pose, which may fail franky's own test for a rotation.
    leash_m, leash_rad = limits.leash
    motion = franky.CartesianImpedanceTrackingMotion(
        translational_stiffness=panda.STIFFNESS_N_PER_M,
        rotational_stiffness=panda.STIFFNESS_NM_PER_RAD,
        translational_error_clip=np.full(3, leash_m),
        rotational_error_clip=np.full(3, leash_rad),
        posture_task=franky.PostureTask(posture, POSTURE_NM_PER_RAD, POSTURE_NMS_PER_RAD),
        lower_joint_limits=panda.JOINT_LOWER_RAD,
        upper_joint_limits=panda.JOINT_UPPER_RAD,
        joint_limit_activation_distance=JOINT_MARGIN_RAD,
    )
    gains = motion.get_gains()
    gains.damping = np.diag(np.repeat([panda.DAMPING_NS_PER_M, panda.DAMPING_NMS_PER_RAD], 3))
    motion.set_gains(gains)
    return motion


def _move_fingers(hand: franky.Gripper, grip: Grip, open_m: float) -> None:
    if grip == Grip.OPEN:
        hand.move(open_m, panda.FINGER_SPEED_M_S)
    else:  # With this tolerance, a part of any width counts as grasped.
        hand.grasp(0.0, panda.FINGER_SPEED_M_S, panda.GRASP_FORCE_N, epsilon_inner=open_m, epsilon_outer=open_m)


def _opening(width_m: float) -> float:
    return min(max(width_m / panda.GRIPPER_WIDTH_M, 0.0), 1.0)


def _arm_state(raw: franky.RobotState, model: franky.Model) -> ArmState:
    tool = _pose(raw.O_T_EE)
    twist = model.zero_jacobian(franky.Frame.EndEffector, raw) @ raw.dq
    # libfranka gives what the robot exerts, about its stiffness frame K and in that frame's axes.
    tool_from_k = _pose(raw.EE_T_K)
    wrench = rotate_spatial(tool_from_k.rotation, -raw.K_F_ext_hat_K)
    wrench[3:] += np.cross(tool_from_k.position, wrench[:3])
    return ArmState(time.time(), tool, twist, rotate_spatial(tool.rotation, wrench), np.array(raw.q), 0.0)


def _pose(affine: franky.Affine) -> Pose:
    return Pose.from_quaternion(affine.translation, affine.quaternion)


def _why_control_ended(robot: franky.Robot) -> str:
    """Joining also clears the stored exception, which the next motion would otherwise raise again."""
    try:
        robot.join_motion()
    except franky.ControlException as error:
        return f"the robot stopped: {_explain(error)}"
    return "the robot ended control"


def _explain(error: Exception) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, franky.IncompatibleVersionException):
        versions = "".join(re.findall(r" \(server version.*?\)", text))
        return f"the installed libfranka does not match the robot's version{versions}. {FRANKY_BUILDS}"
    if isinstance(error, franky.RealtimeException):
        return f"{text} (control needs a real-time kernel and priority; run `rohil doctor`)"
    return text

"""The protocols that real drivers, simulators and ROS topics all implement."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Literal, Protocol

import numpy as np

from rohil_workcell.pose import Pose


@dataclass(frozen=True, eq=False)
class ArmState:
    """The tool (the point between the fingertips) in the robot's base frame."""

    stamp: float
    pose: Pose
    twist: np.ndarray
    """m/s, then rad/s."""
    wrench: np.ndarray
    """What the surroundings exert on the tool: N, then N·m about the tool."""
    joints: np.ndarray
    gripper: float
    """Opening, from 0 (shut) to 1."""
    fault: str = ""
    """Why the arm does not follow commands; empty while it does."""


class Grip(IntEnum):
    CLOSE = -1
    STAY = 0
    OPEN = 1


@dataclass(frozen=True, eq=False)
class ArmCommand:
    target: Pose | None = None
    """In the base frame. None holds the tool where it is."""
    grip: Grip = Grip.STAY
    speed_share: float = 1.0
    """Of the speed limits. It can only lower them."""


class ArmDriver(Protocol):
    """A bare arm under Cartesian impedance. Only `SafeArm` talks to one. No call but `start` blocks."""

    def state(self) -> ArmState:
        """The newest reading. A reflex or a lost link shows in `fault`, never as an exception."""

    def start(self) -> None:
        """Reconnect and clear faults as needed, then hold the measured pose. Raises DeviceError."""

    def set_target(self, pose: Pose) -> None: ...

    def grip(self, grip: Grip) -> None:
        """STAY withdraws a grip that has not begun."""


class Arm(Protocol):
    """An arm behind the safety layer."""

    def state(self) -> ArmState: ...

    def command(self, command: ArmCommand) -> None:
        """Repeat it every control period: without news the arm holds."""

    def enable(self) -> None:
        """Arm it, or recover from a fault, without moving. Raises DeviceError with the reason it cannot."""

    def tare(self) -> None:
        """Take the present wrench as zero."""


@dataclass(frozen=True, eq=False)
class Frame:
    stamp: float
    color: np.ndarray
    """RGB, uint8, height × width × 3."""
    depth: np.ndarray | None
    """Metres along the optical axis, float32, aligned with `color`; 0 where unknown."""
    intrinsics: np.ndarray
    """The 3 × 3 pinhole matrix. The centre of the top-left pixel is (0, 0)."""


@dataclass(frozen=True)
class Mount:
    """What stays the same from frame to frame."""

    fixed_to: Literal["tool", "base"]
    pose: Pose | None
    """The optical frame (z forward, y down) in what it is fixed to; None if it was never calibrated."""
    exposure_us: float

    def in_base(self, tool: Pose) -> Pose | None:
        return tool @ self.pose if self.pose and self.fixed_to == "tool" else self.pose


class Camera(Protocol):
    def read(self) -> Frame | None:
        """The newest frame, however old, without waiting; None before the first."""


class Button(IntEnum):
    """The value is the index in a Joy message."""

    HOLD = 0
    """While down, the operator keeps control at zero deflection."""
    GRIPPER = 1
    SUCCESS = 2
    FAILURE = 3
    PAUSE = 4
    DISCARD = 5
    GO = 6
    """Arm the robot, or go on after a pause."""
    RESET = 8
    """End the episode as a time-out would. Index 7 says that the device is unplugged."""
    RECOVER = 9
    """Clear the arm's fault, and go on waiting for GO."""


@dataclass(frozen=True, eq=False)
class OperatorInput:
    twist: np.ndarray = field(default_factory=lambda: np.zeros(6))
    """Deflection from −1 to 1 along, then about, the base frame's axes."""
    buttons: frozenset[Button] = frozenset()
    """HOLD if it is down; any other if it went down since the last read."""
    connected: bool = True


class Role(StrEnum):
    """What the operator is asked to do."""

    WAIT = "wait"
    """Press GO when ready."""
    RESET = "reset"
    DEMONSTRATE = "demonstrate"
    SUPERVISE = "supervise"
    """Correct the policy."""
    WATCH = "watch"
    """Take over only for safety."""
    SHOW_SUCCESS = "show_success"
    """Do the task, press SUCCESS, and keep it done for a moment."""
    SHOW_FAILURE = "show_failure"
    """Show what only looks like success, then press FAILURE."""
    GUIDE = "guide"
    """Bring the tool to the pose that the text names, and press GO."""


@dataclass(frozen=True)
class Cue:
    role: Role
    text: str = ""


class Teleop(Protocol):
    def read(self, cue: Cue) -> OperatorInput:
        """Show the operator `cue` and return their newest input, without waiting for them."""


@dataclass(frozen=True)
class Activity:
    """What the control loop is doing."""

    cue: Cue
    operator_in_control: bool
    attended: bool
    """A person is waited for."""


@dataclass(frozen=True)
class Outcome:
    """How an episode ended."""

    demonstration: bool
    succeeded: bool
    steps: int
    operator_steps: int
    seconds: float


class Spectator(Protocol):
    """Is told what happens, and changes none of it."""

    def ticked(self, activity: Activity) -> None: ...

    def judged(self, probability: float, threshold: float) -> None:
        """By the classifier."""

    def ended(self, outcome: Outcome) -> None: ...


class Clock(Protocol):
    def now(self) -> float:
        """Seconds, on the scale of the devices' stamps: `time.time()` unless time is simulated."""

    def wait_period(self) -> None:
        """Return at the start of the next control period."""


class Scene(Protocol):
    """What only a simulator can do with the objects on the bench."""

    def restart(self, seed: int) -> None:
        """Put the world, the arm included, back as it was built."""

    def shuffle(self, seed: int) -> None:
        """Move the fixtures for a new episode."""

    def succeeded(self) -> bool: ...

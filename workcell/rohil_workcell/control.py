"""The control loop's heartbeat: one command a period, with the operator always able to take over."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rohil_workcell.devices import (
    Activity,
    Arm,
    ArmCommand,
    Button,
    Camera,
    Clock,
    Cue,
    Frame,
    Grip,
    Mount,
    OperatorInput,
    Role,
    Scene,
    Spectator,
    Teleop,
)
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.safety import STOPPED
from rohil_workcell.task import Task

HAND_BACK_S = 0.3
"""The operator keeps control this long after letting go, so that passing through centre is no hand-back."""
MAX_FRAME_AGE_S = 0.25
FRAME_WAIT_S = 0.1
MAX_IDLE_S = 2.0
"""An arm that has stood for longer, as while the learner pretrains, may have someone beside it."""
MAX_CARRY = np.repeat([0.0015, 0.01], 3)
"""Metres and radians of the last step, still not done, that add to the next one.

Without it, joint friction swallows every small action, and an error in the payload makes the tool creep.
"""


@dataclass(frozen=True)
class Workcell:
    """The devices of one bench."""

    arm: Arm
    cameras: Mapping[str, Camera]
    """Already cropped to the task's views."""
    clock: Clock
    task_frame: Pose
    mounts: Mapping[str, Mount] = field(default_factory=dict)
    teleop: Teleop | None = None
    attended: bool = False
    """A person is at the teleop, and is waited for. Only a simulator may run without one."""
    scene: Scene | None = None
    spectator: Spectator | None = None


class ControlLoop:
    def __init__(self, cell: Workcell, task: Task) -> None:
        self.cell = cell
        self.state = cell.arm.state()
        self.ticked_at = cell.clock.now()
        self.operator = OperatorInput()
        self.pressed: set[Button] = set()
        """Every button since this was last cleared, so that a verdict given during a pause counts."""
        self.frames: dict[str, Frame] = {}
        self.tip = Pose(np.array(task.tip_m, float))
        scale = task.action_scale
        self._scale = np.repeat([scale.translation_m, np.radians(scale.rotation_deg)], 3)
        self._hand_back_steps = round(HAND_BACK_S * task.control_hz)
        self._steps_of_control = 0
        self._grip = Grip.STAY
        self._has_gripper = task.gripper
        self._target: Pose | None = None
        self._interruption = ""
        self._halted_by_hand = False

    @property
    def attended(self) -> bool:
        """Whoever pauses or stops an unattended run is waited for too, until they let it go on."""
        return self.cell.attended or self._halted_by_hand

    @property
    def operator_in_control(self) -> bool:
        return self._steps_of_control > 0

    def tick(self, command: ArmCommand, cue: Cue) -> None:
        """Send `command`, let one period pass, and read the arm and the operator."""
        if command.grip != Grip.STAY and not self.state.fault:
            self._grip = command.grip
        self._target = command.target if command.target and command.target.is_finite() else None
        self.cell.arm.command(command)
        self.cell.clock.wait_period()
        self.ticked_at = self.cell.clock.now()
        self.state = self.cell.arm.state()
        if self.cell.teleop:
            self.operator = self.cell.teleop.read(cue)
            self.pressed |= self.operator.buttons
        self._interruption = self._interruption or self._obstacle()
        self._halted_by_hand |= Button.PAUSE in self.operator.buttons or self.state.fault == STOPPED
        self._steps_of_control = self._hand_back_steps + 1 if self._is_engaged() else max(self._steps_of_control - 1, 0)
        if self.cell.spectator:
            self.cell.spectator.ticked(Activity(cue, self.operator_in_control, self.attended))

    def _is_engaged(self) -> bool:
        return bool(self.operator.twist.any() or self.operator.buttons & {Button.HOLD, Button.GRIPPER})

    def operator_action(self) -> tuple[np.ndarray, Grip]:
        """The operator's input as an action: a twist in the tool's frame, and a grip."""
        twist = rotate_spatial(self.state.pose.rotation.T, self.operator.twist).reshape(2, 3)
        twist /= np.maximum(abs(twist).max(axis=1, keepdims=True), 1)
        # Without a gripper in the task, a slip of the thumb must not drop the part.
        if Button.GRIPPER not in self.operator.buttons or not self._has_gripper:
            return twist.ravel(), Grip.STAY
        return twist.ravel(), Grip.CLOSE if self.gripper_is_open else Grip.OPEN

    @property
    def gripper_is_open(self) -> bool:
        # A wide part keeps shut fingers far apart, so the last command knows better than the width.
        return self.state.gripper > 0.9 if self._grip == Grip.STAY else self._grip == Grip.OPEN

    def command_for(self, twist: np.ndarray, grip: Grip) -> ArmCommand:
        tip, aimed_at = self.state.pose @ self.tip, (self._target or self.state.pose) @ self.tip
        behind = (tip.inverse() @ aimed_at).vector.clip(-MAX_CARRY, MAX_CARRY)
        step = Pose.from_vector(twist * self._scale + behind)
        return ArmCommand(tip @ step @ self.tip.inverse(), grip)

    def interruption(self) -> str:
        """Why motion must not go on, if there is a reason. It stands until the operator lets it go on."""
        return self._interruption

    def _obstacle(self) -> str:
        if self.state.fault:
            return self.state.fault
        if not self.operator.connected:
            return "the operator's input device is not connected"
        return "paused" if Button.PAUSE in self.operator.buttons else ""

    def look(self) -> str:
        """Put a new frame from every camera in `frames`, or name the camera that has none."""
        deadline = time.monotonic() + FRAME_WAIT_S
        for name, camera in self.cell.cameras.items():
            while (frame := self._new_frame(name, camera)) is None:
                if time.monotonic() > deadline:
                    return f"camera {name} gives no new image"
                time.sleep(0.005)
            self.frames[name] = frame
        return ""

    def _new_frame(self, name: str, camera: Camera) -> Frame | None:
        frame = camera.read()
        if frame is None or self.cell.clock.now() - frame.stamp > MAX_FRAME_AGE_S:
            return None
        # A live sensor's noise never repeats.
        frozen = name in self.frames and np.array_equal(frame.color, self.frames[name].color)
        return None if frozen else frame

    def wait_for_operator(self, reason: str, until_fault: bool = False) -> bool:
        """Hold, with no time-out, until all devices work and the operator presses GO. Returns whether they steered.

        With `until_fault`, a stop or a fault ends the wait too, and then stands as the interruption.
        """
        cue, command, steered = Cue(Role.WAIT, reason), ArmCommand(), False
        if self.attended:
            self.tick(command, cue)  # What they pressed before they were asked is no answer.
        while True:
            self.tick(command, cue)
            if until_fault and self.state.fault:
                self._interruption = self.state.fault
                return steered
            if Button.GO in self.operator.buttons or not self.attended:
                if not (obstacle := self._try_to_go()):
                    self._interruption, self._halted_by_hand = "", False
                    self._steps_of_control *= self._is_engaged()
                    return steered
                cue = Cue(Role.WAIT, obstacle)
            elif Button.RECOVER in self.operator.buttons and self.state.fault:
                cue = Cue(Role.WAIT, self._recover() or "the arm has recovered")
            steering = self.attended and self.operator_in_control and not self._obstacle()
            command = self.command_for(*self.operator_action()) if steering else ArmCommand()
            steered |= steering and (bool(self.operator.twist.any()) or command.grip != Grip.STAY)

    def was_idle(self) -> bool:
        return self.cell.clock.now() - self.ticked_at > MAX_IDLE_S

    def _try_to_go(self) -> str:
        obstacle = self._recover() or self._obstacle() or self.look()
        return obstacle or ("the arm is ready now" if self.was_idle() else "")

    def _recover(self) -> str:
        """Returns the arm's refusal, if any."""
        if self.state.fault:
            try:
                self.cell.arm.enable()
            except DeviceError as refusal:
                self._halted_by_hand |= str(refusal) == STOPPED
                if not self.attended:
                    raise
                return str(refusal)
            self.state = self.cell.arm.state()
        return ""

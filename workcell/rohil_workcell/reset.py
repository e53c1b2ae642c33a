"""Bringing the arm back to the start, in force-limited steps."""

import math

import numpy as np

from rohil_workcell.control import ControlLoop
from rohil_workcell.devices import ArmCommand, Cue, Grip, Role
from rohil_workcell.errors import ResetBlockedError
from rohil_workcell.pose import Pose, limit_norm
from rohil_workcell.safety import SILENT, Limits
from rohil_workcell.task import ResetStep, Task

ARRIVED = (0.003, 0.03)
"""Metres and radians. Joint friction keeps a real arm from doing much better."""
STALL_S = 1.5
GRIP_S = 1.0
SETTLE_S = 0.4
_CUE = Cue(Role.RESET)


class _InterruptedError(Exception):
    pass


class Resetter:
    def __init__(self, loop: ControlLoop, task: Task) -> None:
        self._loop, self._task = loop, task
        self._frame = loop.cell.task_frame
        self._limits = Limits.of(task, self._frame)
        self._retracted_m, self._was_moved = 0.0, False
        self._backed_off: list[tuple[np.ndarray, np.ndarray]] = []
        """Each step's direction, and the place that it reached."""

    def run(self, start: Pose) -> None:
        """Do the task's steps and stop at `start`. Whatever stops it waits for the operator."""
        loop, steps, done = self._loop, self._task.reset.steps, 0
        self._retracted_m, self._was_moved, self._backed_off = 0.0, False, []
        self._wait_until_released()
        if reason := loop.interruption():
            self._wait(reason)
        while True:
            try:
                for step in steps[done:]:
                    self._do(step)
                    done += 1
                self._move(start)
                self._keep(ArmCommand(start), SETTLE_S)
                return
            except _InterruptedError as reason:
                # Trying again would only repeat a fault. Silence is a busy computer, and passes.
                if not loop.attended and loop.state.fault not in ("", SILENT):
                    raise ResetBlockedError(f"the reset stopped: {reason}") from None
                self._wait(str(reason))
            except ResetBlockedError as blocked:
                if not loop.attended:
                    loop.tick(ArmCommand(), _CUE)
                    raise
                self._wait(f"{blocked}; free the tool")

    def _wait(self, reason: str) -> None:
        self._loop.tick(ArmCommand(), Cue(Role.WAIT, reason))
        before = self._loop.state.pose
        self._loop.wait_for_operator(reason)
        self._was_moved |= bool(np.greater(before.distance_to(self._loop.state.pose), ARRIVED).any())

    def _wait_until_released(self) -> None:
        """An episode often ends with the operator still pushing, which is no wish to stop the reset."""
        self._loop.tick(ArmCommand(), _CUE)
        while self._loop.operator_in_control and not self._loop.interruption():
            self._loop.tick(ArmCommand(), Cue(Role.RESET, "let go to start the reset"))

    def _do(self, step: ResetStep) -> None:
        if step.retract_m:
            self._back_off_again()
            self._retract(step.retract_m)
        elif step.back_off_m:
            self._back_off(self._frame.rotation @ step.back_off_m)
        elif step.move_to:
            self._move(self._frame @ step.move_to.pose)
            self._backed_off.clear()
        elif step.gripper:
            self._keep(ArmCommand(grip=Grip[step.gripper.upper()]), GRIP_S)
        elif step.wait_for_person:
            self._wait(step.wait_for_person)

    def _retract(self, metres: float) -> None:
        self._travel(self._loop.state.pose @ Pose(np.array([0, 0, -metres])))
        self._retracted_m, self._was_moved = metres, False

    def _back_off(self, way: np.ndarray) -> None:
        self._back_off_again()
        self._travel(Pose(way) @ self._loop.state.pose)
        self._backed_off.append((limit_norm(way * 1e6, 1), self._loop.state.pose.position))

    def _back_off_again(self) -> None:
        """Only as far as the operator has brought the tool back."""
        for direction, reached in self._backed_off:
            lost_m = (reached - self._loop.state.pose.position) @ direction
            if self._was_moved and lost_m > ARRIVED[0]:
                self._travel(Pose(lost_m * direction) @ self._loop.state.pose)

    def _move(self, goal: Pose) -> None:
        self._back_off_again()
        if self._was_moved and self._retracted_m:  # The operator may have put the part back in its socket.
            self._retract(self._retracted_m)
        self._travel(goal)

    def _travel(self, goal: Pose) -> None:
        loop, goal, limit_n = self._loop, self._limits.clamp(goal), self._task.reset.max_force_n
        nearest, progress_at = math.inf, loop.state.stamp
        while (remaining := max(np.divide(loop.state.pose.distance_to(goal), ARRIVED))) > 1:
            if remaining < nearest - 0.3:
                nearest, progress_at = remaining, loop.state.stamp
            self._tick(ArmCommand(goal))
            resistance = -loop.state.wrench[:3] @ limit_norm((goal.position - loop.state.pose.position) * 1e3, 1)
            if resistance > limit_n:
                raise ResetBlockedError(f"the reset met {resistance:.0f} N, above reset.max_force_n")
            if loop.state.stamp - progress_at > STALL_S:
                raise ResetBlockedError("the reset made no progress")

    def _keep(self, command: ArmCommand, seconds: float) -> None:
        for _ in range(round(seconds * self._task.control_hz)):
            self._tick(command)

    def _tick(self, command: ArmCommand) -> None:
        if reason := self._loop.interruption():
            raise _InterruptedError(reason)
        if self._loop.operator_in_control:
            raise _InterruptedError("the operator took over the reset")
        self._loop.tick(command, _CUE)

"""A workcell in slow motion, for a skill's first run."""

from dataclasses import replace

from rohil_workcell.control import Workcell
from rohil_workcell.devices import ArmCommand, ArmState, Cue, OperatorInput, Role

SLOWDOWN = 4


def slowed(cell: Workcell) -> Workcell:
    slow = _SlowMotion(cell)
    return replace(cell, arm=slow, clock=slow, teleop=slow)


class _SlowMotion:
    """Arm, clock and teleop in one.

    Each step keeps its goal, and gets SLOWDOWN periods at that much less speed. The tool's speed is told in the
    policy's own time, and the operator is still heard every period. The fingers are not slowed: in a step they go
    SLOWDOWN times as far as in training, so a grasp is not quite the one that the skill makes at full speed.
    """

    def __init__(self, cell: Workcell) -> None:
        self._cell, self._command, self._cue = cell, ArmCommand(), Cue(Role.WATCH)
        self._unread: OperatorInput | None = None
        self.now, self.enable, self.tare = cell.clock.now, cell.arm.enable, cell.arm.tare

    def state(self) -> ArmState:
        state = self._cell.arm.state()
        return replace(state, twist=SLOWDOWN * state.twist)

    def command(self, command: ArmCommand) -> None:
        self._command = ArmCommand(command.target, speed_share=1 / SLOWDOWN)
        self._cell.arm.command(replace(self._command, grip=command.grip))

    def wait_period(self) -> None:
        self._cell.clock.wait_period()
        for _ in range(SLOWDOWN - 1):
            if self._command.target is None or self._cell.arm.state().fault:
                return
            operator = self.read(self._cue)
            if operator.buttons or operator.twist.any() or not operator.connected:
                self._unread = operator
                return
            self._cell.arm.command(self._command)
            self._cell.clock.wait_period()

    def read(self, cue: Cue) -> OperatorInput:
        self._cue, unread, self._unread = cue, self._unread, None
        return unread or (self._cell.teleop.read(cue) if self._cell.teleop else OperatorInput())

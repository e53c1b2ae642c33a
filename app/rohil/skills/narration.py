"""Telling the operator which skill it is that moves, and whoever asked for it how it goes."""

from rohil_policies.work import Progress
from rohil_workcell.control import ControlLoop, Workcell
from rohil_workcell.devices import Activity, ArmCommand, Button, Cue, Grip, OperatorInput, Outcome, Role
from rohil_workcell.task import Task


class Narrator:
    """Stands before a workcell's teleop and spectator. `progress` is called every period, so it can always cancel."""

    def __init__(self, cell: Workcell, label: str, total_steps: int, progress: Progress) -> None:
        self._teleop, self._spectator = cell.teleop, cell.spectator
        self._label, self._total, self._progress = label, total_steps, progress
        self._steps = 0

    def read(self, cue: Cue) -> OperatorInput:
        cue = self._labelled(cue)
        self._progress(cue.text, min(self._steps, self._total), self._total)
        return self._teleop.read(cue) if self._teleop else OperatorInput()

    def ticked(self, activity: Activity) -> None:
        self._steps += activity.cue == Cue(Role.WATCH)
        if self._spectator:
            cue = self._labelled(activity.cue)
            self._spectator.ticked(Activity(cue, activity.operator_in_control, activity.attended))

    def judged(self, probability: float, threshold: float) -> None:
        if self._spectator:
            self._spectator.judged(probability, threshold)

    def ended(self, outcome: Outcome) -> None:
        """The executor tells of it: an assembly job ends outside the environment that calls this."""

    def _labelled(self, cue: Cue) -> Cue:
        return Cue(cue.role, f"{self._label}: {cue.text}" if cue.text else self._label)


def ask(cell: Workcell, task: Task, question: str, answers: set[Button]) -> frozenset[Button]:
    """Hold the arm until the operator presses one of `answers`, and return all that they pressed with it.

    Meanwhile they can work the gripper, if the arm is armed.
    """
    loop, cue, grip = ControlLoop(cell, task), Cue(Role.WAIT, question), Grip.STAY
    loop.tick(ArmCommand(), cue)  # What they pressed before they were asked is no answer.
    while True:
        loop.tick(ArmCommand(grip=grip), cue)
        if loop.operator.buttons & answers:
            return loop.operator.buttons
        _, grip = loop.operator_action()

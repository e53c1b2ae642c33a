"""The environment on real MuJoCo, with an operator whom a test plays."""

from collections import deque
from dataclasses import replace

import numpy as np

from rigs.cli import usb_task
from rohil.arguments import Arguments
from rohil.devices import open_workcell
from rohil.plan import make_setup
from rohil_workcell.devices import Button, OperatorInput, Role
from rohil_workcell.env import WorkcellEnv


def press(*buttons):
    return OperatorInput(buttons=frozenset(buttons))


def push(*twist):
    return OperatorInput(np.pad(np.array(twist, float), (0, 6 - len(twist))))


class Person:
    """Gives the queued inputs, one a period. With none left, presses GO once they have waited `patience` periods."""

    def __init__(self, patience=0):
        self.inputs, self.cues, self.patience, self._waited = deque(), [], patience, 0
        self.on_read = lambda cue: None

    def read(self, cue):
        self.cues.append(cue)
        assert len(self.cues) < 5000, f"stuck at {cue}"
        self.on_read(cue)
        if self.inputs:
            return self.inputs.popleft()
        self._waited = self._waited + 1 if cue.role == Role.WAIT else 0
        return press(Button.GO) if self._waited > self.patience and self._waited % 2 else OperatorInput()

    def was_told(self, text):
        return any(cue.role == Role.WAIT and text in cue.text for cue in self.cues)


def simulated_workcell(task, teleop="none"):
    with open_workcell(make_setup(Arguments(teleop=teleop), task)) as (cell, _):
        return cell


def make_env(person=None, classifier=None, **changes):
    """Without cameras unless the test asks for them."""
    task = usb_task(**{"cameras": {}} | changes)
    cell = simulated_workcell(task)
    return WorkcellEnv(task, replace(cell, teleop=person, attended=person is not None), classifier)


def jam(world):
    """Pin the held part where it is, as a plug that sticks in its socket."""
    world.model.dof_frictionloss[:7] = 30


def unjam(world):
    world.model.dof_frictionloss[:7] = 0

"""From what devices report to what the control loop reads."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from rohil_workcell.devices import Button, OperatorInput
from rohil_workcell.pose import rotate_spatial, rotation_matrix

SILENCE_S = 0.25
"""A device that has said nothing for this long is gone."""
KEY_DEFLECTION, FINE_DEFLECTION = 0.4, 0.12
# Forward, left and up as the operator sees them, then turns about the same three.
AXIS_KEYS = ("ws", "ad", "qe", "lj", "ik", "uo")


def key_twist(down: Container[str], fine: bool, facing_deg: float) -> np.ndarray:
    """In the base frame."""
    axes = np.array([(plus in down) - (minus in down) for plus, minus in map(tuple, AXIS_KEYS)])
    to_base = rotation_matrix([0, 0, np.radians(facing_deg)])
    return rotate_spatial(to_base, axes * (FINE_DEFLECTION if fine else KEY_DEFLECTION))


def is_steering(operator: OperatorInput) -> bool:
    return operator.connected and bool(operator.twist.any() or Button.HOLD in operator.buttons)


class Presses:
    """Devices are polled faster than the control loop reads, and a tap between two reads must count once."""

    def __init__(self) -> None:
        # A button that is already down at the start was not pressed for us.
        self._newest = OperatorInput(buttons=frozenset(Button) - {Button.HOLD}, connected=False)
        self._pressed: set[Button] = set()
        self._was_lost = False

    def add(self, polled: OperatorInput, late: bool = False) -> None:
        """A press that arrives `late` may still stop the arm, but no longer start it."""
        pressed = polled.buttons - self._newest.buttons
        self._pressed |= pressed & {Button.PAUSE} if late else pressed
        self._was_lost |= self._newest.connected and not polled.connected
        self._newest = polled

    def take(self) -> OperatorInput:
        buttons = frozenset(self._pressed | (self._newest.buttons & {Button.HOLD}))
        connected = self._newest.connected and not self._was_lost
        self._pressed, self._was_lost = set(), False
        return replace(self._newest, buttons=buttons, connected=connected)


class SecondStation:
    """Lays the console's input over that of the operator's own device, if there is one."""

    def __init__(self, required: bool, attended: bool = False) -> None:
        """Unless it is `required`, a console may come and go, so long as it is not steering.

        In an `attended` run, whichever gave the last GO has the focus, and so the only live stop key: it must stay.
        """
        self._required, self._attended = required, attended
        self._was_steering = self._gave_go = False

    def over(self, own: OperatorInput, console: OperatorInput) -> OperatorInput:
        buttons = own.buttons | (console.buttons if console.connected else console.buttons - {Button.HOLD})
        if self._was_steering and not console.connected:  # The policy must not take over from a correction half made.
            buttons |= {Button.PAUSE}
        self._was_steering = is_steering(console)
        if Button.GO in buttons:
            self._gave_go = self._attended and Button.GO in console.buttons
        connected = own.connected and (console.connected or not (self._required or self._gave_go))
        return OperatorInput(console.twist if self._was_steering else own.twist, buttons, connected)

"""From the keys and buttons of any number of pages to one operator's input."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from rohil_workcell.devices import Button, OperatorInput
from rohil_workcell.teleop import SILENCE_S, is_steering, key_twist

GONE = OperatorInput(connected=False)
HALTING = ("stop", "pause")

Press = Literal["stop", "pause", "go", "recover", "reset", "success", "failure", "discard", "gripper"]


class Keys(BaseModel, frozen=True):
    down: str = Field("", max_length=32)
    """The letters of the operator's window."""
    fine: bool = False


class Controls:
    """It only passes on what pages send, so whatever falls silent, the control loop hears nothing and stops."""

    def __init__(
        self, facing_deg: float, send: Callable[[OperatorInput], None], set_stopped: Callable[[bool], None]
    ) -> None:
        """`set_stopped` speaks to the safety layer, past the control loop."""
        self._facing_deg, self._send, self._set_stopped = facing_deg, send, set_stopped
        self._holder: object = None
        self._input, self._heard_at = GONE, 0.0
        send(GONE)  # The control loop takes no button of a first message for a press.

    @property
    def steering(self) -> bool:
        return is_steering(self._held)

    def hold(self, page: object, keys: Keys) -> None:
        """The page that steers keeps the keyboard until it lets go."""
        twist = key_twist(keys.down, keys.fine, self._facing_deg)
        given = OperatorInput(twist, frozenset({Button.HOLD} if "h" in keys.down else ()))
        if page is not self._holder and is_steering(self._input):
            if self.steering:
                return
            self._send(GONE)  # The silent page did not let go, and this one must not do so in its name.
        if page is self._holder or is_steering(given) or not self._held.connected:
            self._holder, self._input, self._heard_at = page, given, time.monotonic()
            self._send(given)

    def leave(self, page: object) -> None:
        if page is self._holder:
            self._holder, self._input = None, GONE
            self._send(GONE)

    def press(self, name: Press) -> None:
        if name in ("stop", "recover"):
            self._set_stopped(name == "stop")
        if name != "stop":
            held = self._held
            self._send(replace(held, buttons=held.buttons | {Button[name.upper()]}))
            self._send(held)

    @property
    def _held(self) -> OperatorInput:
        return self._input if time.monotonic() - self._heard_at <= SILENCE_S else GONE

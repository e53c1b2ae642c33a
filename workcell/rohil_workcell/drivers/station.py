"""Where a person works: the window and its keys, with or without a SpaceMouse."""

from collections.abc import Callable, Sequence

import numpy as np

from rohil_workcell.devices import Cue, OperatorInput
from rohil_workcell.drivers.window import Window
from rohil_workcell.teleop import Presses


class Station:
    def __init__(self, facing_deg: float, spacemouse: bool) -> None:
        self._window, self._mouse = Window(facing_deg), None
        if spacemouse:
            from rohil_workcell.drivers.spacemouse import SpaceMouse

            self._mouse = SpaceMouse(facing_deg)
        self.show = self._window.show

    def poll(self) -> OperatorInput:
        """The buttons that are down, on either device."""
        keys, mouse = self._window.poll(), self._mouse.poll() if self._mouse else OperatorInput()
        return OperatorInput((keys.twist + mouse.twist).clip(-1, 1), keys.buttons | mouse.buttons, mouse.connected)

    def close(self) -> None:
        if self._mouse:
            self._mouse.close()
        self._window.close()


class StationTeleop:
    """A station in the control loop's own process."""

    def __init__(self, station: Station, pictures: Callable[[], Sequence[np.ndarray]]) -> None:
        self._station, self._pictures, self._presses = station, pictures, Presses()

    def read(self, cue: Cue) -> OperatorInput:
        self._station.show(self._pictures(), cue)
        self._presses.add(self._station.poll())
        return self._presses.take()

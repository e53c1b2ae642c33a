"""From buttons that are down to buttons that were pressed."""

from dataclasses import replace

from rohil_workcell.devices import Button, OperatorInput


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

"""A 3Dconnexion SpaceMouse through pyspacemouse."""

import contextlib
import io
import math
import time

import numpy as np
import pyspacemouse
from easyhid import HIDException

from rohil_workcell.devices import Button, OperatorInput
from rohil_workcell.drivers.checks import HIDAPI_FIX, SPACEMOUSE_UDEV_FIX
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import rotate_spatial, rotation_matrix

DEAD_BAND = 0.08
SILENCE_S = 0.25
"""A deflected cap reports all the time. Silence means a wireless one has gone, and it counts as centred."""
RETRY_S = 0.5
BUTTON_BITS = {(1, 0): Button.HOLD, (1, 1): Button.GRIPPER}
"""Left and right, by byte and bit of the report. Their place in the library's list differs by model."""


class SpaceMouse:
    """For an operator who looks along the yaw `facing_deg`, with the cable pointing away from them."""

    def __init__(self, facing_deg: float) -> None:
        self._base_from_operator = rotation_matrix([0, 0, math.radians(facing_deg)])
        self._device: pyspacemouse.SpaceMouseDevice | None = None
        self._retry_at = 0.0
        self._open()

    def poll(self) -> OperatorInput:
        """The newest deflection, and the buttons that are down or went down since the last poll."""
        if self._device is None and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + RETRY_S
            with contextlib.suppress(DeviceError):
                self._open()
        if self._device is None:
            return OperatorInput(connected=False)
        try:
            buttons = self._drain(self._device)
        except HIDException:
            self._disconnect()
            return OperatorInput(connected=False)
        return OperatorInput(self._twist(), buttons)

    def close(self) -> None:
        self._disconnect()
        self._retry_at = math.inf

    def _open(self) -> None:
        self._deflection, self._moved_at = np.zeros(6), -math.inf
        self._down: set[Button] = set()
        self._reported_at = -math.inf
        self._device = _open_device()
        self._device.configure(dof_callback=self._on_motion)

    def _disconnect(self) -> None:
        if self._device is not None:
            self._device.close()
        self._device = None

    def _drain(self, device: pyspacemouse.SpaceMouseDevice) -> frozenset[Button]:
        """Each read takes one queued report, and the state's time stands still once there is none."""
        pressed: set[Button] = set()
        while (state := device.read()).t != self._reported_at:
            self._reported_at = state.t
            specs = zip(device.info.button_specs, state.buttons, strict=True)
            bits = {(spec.byte, spec.bit) for spec, is_down in specs if is_down}
            down = {button for bit, button in BUTTON_BITS.items() if bit in bits}
            pressed |= down - self._down
            self._down = down
        return frozenset(pressed | self._down)

    def _on_motion(self, state: pyspacemouse.SpaceMouseState) -> None:
        self._deflection = np.array([state.x, state.y, state.z, state.roll, state.pitch, state.yaw])
        self._moved_at = time.monotonic()

    def _twist(self) -> np.ndarray:
        if time.monotonic() - self._moved_at > SILENCE_S:
            return np.zeros(6)
        size = ((abs(self._deflection) - DEAD_BAND) / (1 - DEAD_BAND)).clip(0, 1)
        halves = rotate_spatial(self._base_from_operator, np.sign(self._deflection) * size).reshape(2, 3)
        # Turning a diagonal can take it past 1. Scaling keeps its direction, which clipping would not.
        return (halves / np.maximum(abs(halves).max(axis=1, keepdims=True), 1)).ravel()


def _open_device() -> pyspacemouse.SpaceMouseDevice:
    try:
        names = pyspacemouse.get_connected_devices()
    except RuntimeError:
        raise DeviceError(f"the SpaceMouse needs libhidapi; {HIDAPI_FIX}") from None
    if not names:
        raise DeviceError("no SpaceMouse is plugged in; plug one in, or use the keyboard")
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # The library announces what it finds.
            return pyspacemouse.open(device=names[0], axis_convention=pyspacemouse.AxisConvention.ROS)
    except RuntimeError:
        raise DeviceError(f"the {names[0]} is plugged in but cannot be opened; {SPACEMOUSE_UDEV_FIX}") from None

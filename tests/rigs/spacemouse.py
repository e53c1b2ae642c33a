"""A SpaceMouse for real pyspacemouse to parse: raw HID reports through a named pipe.

Call `install` in the process that runs the driver, from a sitecustomize.py if need be, and drive a
`SpaceMouseFeeder` on the same path from any process.
"""

import contextlib
import os
import struct
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Self

import pyspacemouse.api
from easyhid import HIDException

COMPACT, UNIVERSAL_RECEIVER = 0xC635, 0xC652
LEFT, RIGHT = 0b01, 0b10
FULL_SCALE = 350
REPORT_BYTES = 13
REPORT_S = 0.016


def install(fifo_path: str | Path, product: int = COMPACT) -> Callable[[], None]:
    """Make pyspacemouse see the feeder at `fifo_path` and no other device. Returns the undoing."""
    path, original = Path(fifo_path), pyspacemouse.api.Enumeration
    devices = SimpleNamespace(find=lambda: [_HidDevice(path, product)] if path.exists() else [])
    pyspacemouse.api.Enumeration = lambda: devices
    return lambda: setattr(pyspacemouse.api, "Enumeration", original)


class _HidDevice:
    vendor_id = 0x256F
    product_string = manufacturer_string = release_number = serial_number = ""

    def __init__(self, path: Path, product: int) -> None:
        self.path, self.product_id = path, product

    def open(self) -> None:
        try:
            if not self.path.stat().st_mode & 0o400:  # By hand, since root may read anything.
                raise PermissionError
            self._pipe = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise HIDException("Failed to open device") from error
        with contextlib.suppress(BlockingIOError):  # A freshly opened device has nothing queued.
            os.read(self._pipe, 1 << 20)

    def set_nonblocking(self, nonblocking: bool) -> None:
        assert nonblocking

    def read(self, size: int) -> bytearray:
        try:
            report = os.read(self._pipe, REPORT_BYTES)
        except BlockingIOError:
            return bytearray()
        if not report:
            raise HIDException("Failed to read from HID device: -1")
        return bytearray(report[:size])

    def close(self) -> None:
        os.close(self._pipe)


class SpaceMouseFeeder:
    """Starts plugged in. Like the device, it repeats its report while the cap is deflected."""

    def __init__(self, fifo_path: str | Path, product: int = COMPACT) -> None:
        self._path, self._product = Path(fifo_path), product
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._pipe: int | None = None
        self.replug()
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def deflect(self, twist: Sequence[float]) -> None:
        """Along, then about, the operator's forward, left and up; 1 is full scale. It stays until changed."""
        forward, left, up, roll, pitch, yaw = (round(value * FULL_SCALE) for value in twist)
        with self._lock:
            self._axes = (-left, -forward, -up, -pitch, -roll, -yaw)  # HID: right, towards the user, down.
            self._send_axes()

    def press(self, buttons: int) -> None:
        """Hold down LEFT, RIGHT or both."""
        self._buttons |= buttons
        self._send(bytes([3, self._buttons]))

    def release(self, buttons: int = LEFT | RIGHT) -> None:
        self._buttons &= ~buttons
        self._send(bytes([3, self._buttons]))

    def click(self, buttons: int) -> None:
        self.press(buttons)
        self.release(buttons)

    def fall_silent(self) -> None:
        """Stop reporting without centring first, like a wireless model out of range."""
        with self._lock:
            self._axes = (0,) * 6

    def unplug(self) -> None:
        with self._lock:
            if self._pipe is not None:
                self._path.unlink()
                os.close(self._pipe)
            self._pipe = None

    def replug(self) -> None:
        with self._lock:
            self.unplug()
            self._axes, self._buttons = (0,) * 6, 0
            os.mkfifo(self._path)
            self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.unplug()

    def _repeat(self) -> None:
        while not self._closed.wait(REPORT_S):
            with self._lock:
                if any(self._axes):
                    self._send_axes()

    def _send_axes(self) -> None:
        if self._product == COMPACT:
            self._send(struct.pack("<B3h", 1, *self._axes[:3]), struct.pack("<B3h", 2, *self._axes[3:]))
        else:
            self._send(struct.pack("<B6h", 1, *self._axes))

    def _send(self, *reports: bytes) -> None:
        with self._lock, contextlib.suppress(BlockingIOError):  # A full queue drops reports.
            if self._pipe is not None:
                os.write(self._pipe, b"".join(report.ljust(REPORT_BYTES, b"\0") for report in reports))

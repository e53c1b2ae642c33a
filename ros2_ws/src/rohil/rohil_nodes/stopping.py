"""Stopping a node cleanly, however its launch ends."""

import os
import signal
import time
from types import FrameType


def on_stop_signals(handler: object) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, handler)  # type: ignore[arg-type]


def interrupt_once(_signal: int, _frame: FrameType | None) -> None:
    on_stop_signals(signal.SIG_IGN)  # The terminal and the launcher both send one; the second would cut the save short.
    raise KeyboardInterrupt


def stop_with_launcher(launcher: int) -> None:
    """A launcher that was killed must not leave the robot running."""
    while os.getppid() == launcher:
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)


def was_interrupted() -> bool:
    """An interrupt inside rclpy's compiled code comes out as another exception."""
    return signal.getsignal(signal.SIGINT) == signal.SIG_IGN

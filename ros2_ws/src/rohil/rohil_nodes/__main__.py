"""`python -m rohil_nodes NAME` runs that module's `main`, and stops it cleanly however the launch ends."""

import os
import signal
import sys
import threading
import time
from importlib import import_module
from types import FrameType

from rohil.output import INTERRUPTED, one_line_errors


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


def main(name: str) -> None:
    on_stop_signals(interrupt_once)
    threading.Thread(target=stop_with_launcher, args=(os.getppid(),), daemon=True).start()
    try:
        from rohil_nodes.process import ros_process

        with one_line_errors(f"rohil {name}"), ros_process() as process:
            import_module(f"rohil_nodes.{name}").main(process)
    except (KeyboardInterrupt, Exception):
        # An interrupt inside rclpy's compiled code comes out as another exception.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            sys.exit(INTERRUPTED)
        raise
    finally:
        on_stop_signals(signal.SIG_IGN)


if __name__ == "__main__":
    main(sys.argv[1])

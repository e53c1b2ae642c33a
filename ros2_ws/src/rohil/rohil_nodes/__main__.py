"""`python -m rohil_nodes NAME` runs that module's `main`, and stops it cleanly however the launch ends."""

import gc
import os
import signal
import sys
import threading
from importlib import import_module
from types import ModuleType

from rohil.output import INTERRUPTED, one_line_errors
from rohil_nodes.stopping import interrupt_once, on_stop_signals, stop_with_launcher, was_interrupted


def main(name: str) -> None:
    on_stop_signals(interrupt_once)
    launcher = int(os.environ.get("ROHIL_LAUNCHER", os.getppid()))  # It may have died before we could ask.
    threading.Thread(target=stop_with_launcher, args=(launcher,), daemon=True).start()
    try:
        with one_line_errors(f"rohil {name}"):
            node = _load(name)
            from rohil_nodes.process import ros_process

            with ros_process() as process:
                node.main(process)
    except (KeyboardInterrupt, Exception):
        if was_interrupted():
            sys.exit(int(os.environ.get("ROHIL_STOPPED_STATUS", INTERRUPTED)))
        raise
    finally:
        on_stop_signals(signal.SIG_IGN)


def _load(name: str) -> ModuleType:
    """What is imported is never garbage. Searching it would slow the start and the end, and stall a control loop."""
    gc.disable()
    module = import_module(f"rohil_nodes.{name}")
    gc.freeze()
    gc.enable()
    return module


if __name__ == "__main__":
    main(sys.argv[1])

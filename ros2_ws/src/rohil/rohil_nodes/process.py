"""What every node process does around its own work."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from rohil.graph import PLAN_VARIABLE
from rohil.output import INTERRUPTED, one_line_errors
from rohil.plan import Plan


class Process:
    """One node, spun by the thread that uses it, so that nothing needs a lock."""

    def __init__(self, plan: Plan, node: Node) -> None:
        self.plan, self.node = plan, node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def spin_once(self, timeout_s: float) -> None:
        self._executor.spin_once(timeout_s)

    def spin_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.spin_once(left)

    def spin_until(self, done: Callable[[], object]) -> None:
        """There is no time-out: when a node dies, the launcher stops the others."""
        while not done():
            self.spin_once(0.05)


def run(work: Callable[[Process], None]) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, _interrupt_once)
    threading.Thread(target=_stop_with_launcher, args=(os.getppid(),), daemon=True).start()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = Node("rohil", start_parameter_services=False)
        with one_line_errors(f"rohil {node.get_name()}"):
            work(Process(Plan.model_validate_json(os.environ[PLAN_VARIABLE]), node))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        _ignore_signals()
        rclpy.try_shutdown()


def _interrupt_once(_signal: int, _frame: FrameType | None) -> None:
    _ignore_signals()  # The terminal and the launcher both send one, and the second would cut the save short.
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)


def _stop_with_launcher(launcher: int) -> None:
    """A launcher that was killed must not leave the robot running."""
    while os.getppid() == launcher:
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)

"""A node, the plan that it serves, and ways to wait."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from rohil.graph import PLAN_VARIABLE
from rohil.plan import Plan


class Process:
    """One node, spun by the thread that uses it, so that nothing needs a lock."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate_json(os.environ[PLAN_VARIABLE])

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


@contextmanager
def ros_process() -> Iterator[Process]:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield Process(Node("rohil", start_parameter_services=False))
    finally:
        rclpy.try_shutdown()

"""A node, the plan that it serves, and ways to wait."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rohil_msgs import msg

from rohil.graph import PLAN_VARIABLE
from rohil.plan import GraphSetup, Plan
from rohil.skills.plan import SkillPlan
from rohil_nodes import topics

HEARTBEAT_S = 0.5


class Process:
    """One node, spun by the thread that uses it, so that nothing needs a lock."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._heartbeats, self._last_beat = topics.HEARTBEAT.publisher(node), (time.monotonic(), time.process_time())

    @cached_property
    def setup(self) -> GraphSetup:
        return GraphSetup.model_validate_json(os.environ[PLAN_VARIABLE])

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate_json(os.environ[PLAN_VARIABLE])

    @cached_property
    def skill_plan(self) -> SkillPlan:
        return SkillPlan.model_validate_json(os.environ[PLAN_VARIABLE])

    def spin_once(self, timeout_s: float) -> None:
        if time.monotonic() - self._last_beat[0] > HEARTBEAT_S:
            self._beat()
        self._executor.spin_once(timeout_s)

    def spin_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.spin_once(left)

    def spin_until(self, done: Callable[[], object]) -> None:
        """There is no time-out: when a node dies, the launcher stops the others."""
        while not done():
            self.spin_once(0.05)

    def _beat(self) -> None:
        """From the thread that does the work, so that a node that is stuck falls silent."""
        (then, used), self._last_beat = self._last_beat, (time.monotonic(), time.process_time())
        if self._heartbeats.get_subscription_count():
            cores = (self._last_beat[1] - used) / (self._last_beat[0] - then)
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            self._heartbeats.publish(msg.Heartbeat(node=self.node.get_name(), cores=cores, resident_bytes=resident))


@contextmanager
def ros_process() -> Iterator[Process]:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield Process(Node("rohil", start_parameter_services=False))
    finally:
        rclpy.try_shutdown()

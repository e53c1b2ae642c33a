"""A client that times nodes over DDS.

A time runs from making the request to holding the answer: by the wall, and as the processor time of client and server
together, which other work on the machine disturbs less.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rohil.graph import Graph
from rohil.ros_setup import ros_environment

CLOCKS = ("wall", "processor")

# The loader finds the messages' libraries only by the environment that a process starts with.
if "ROHIL_BENCHMARK" not in os.environ:
    os.execve(sys.executable, sys.orig_argv, os.environ | ros_environment(os.environ) | {"ROHIL_BENCHMARK": "1"})


class Client:
    def __init__(self, namespace: str, pids: dict[str, int]) -> None:
        import rclpy

        self.node, self._pids = rclpy.create_node("benchmark", namespace=namespace), pids
        self.executor = rclpy.get_global_executor()
        self.executor.add_node(self.node)

    def awaited(self, future: Any) -> Any:
        self.executor.spin_until_future_complete(future)
        return future.result()

    def now(self, server: str) -> np.ndarray:
        """By both `CLOCKS`. The server's is what clock_getcpuclockid(3) gives."""
        return np.array([time.perf_counter(), time.process_time() + time.clock_gettime(~self._pids[server] << 3 | 2)])

    def timer(self, server: str, service: Any) -> Callable[..., np.ndarray]:
        """From a request's fields to the seconds that its answer takes."""
        (client := service.client(self.node)).wait_for_service()

        def timed(**fields: Any) -> np.ndarray:
            before = self.now(server)
            answer = self.awaited(client.call_async(service.type.Request(**fields)))
            seconds = self.now(server) - before
            if refusal := getattr(answer, "error", "") or getattr(answer, "refusal", ""):
                sys.exit(refusal)
            return seconds

        return timed


@contextmanager
def serving(graph: Graph, folder: Path, *names: str) -> Iterator[Client]:
    """These nodes of the graph, or all, with `folder` as their working directory."""
    import rclpy

    with ExitStack() as stack:
        pids, options = {}, {"env": os.environ | graph.environment, "cwd": folder, "stdout": subprocess.DEVNULL}
        for name in names or graph.commands:
            process = stack.enter_context(subprocess.Popen(graph.commands[name], **options))
            stack.callback(process.send_signal, signal.SIGINT)
            pids[name] = process.pid
        rclpy.init()
        stack.callback(rclpy.shutdown)
        yield Client(graph.namespace, pids)

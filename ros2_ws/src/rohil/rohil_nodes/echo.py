"""For `rohil doctor`: send one of our messages between two DDS participants, or exit non-zero."""

import sys
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rohil_msgs import msg

from rohil_nodes import topics

PATIENCE_S = 10


def participant(name: str) -> Node:
    context = rclpy.Context()
    context.init()
    return Node(name, namespace="/rohil/doctor", context=context)


if __name__ == "__main__":
    speaker, listener = participant("speaker"), participant("listener")
    topics.CUE.publisher(speaker).publish(msg.Cue())
    heard, executor = topics.Latest(listener, topics.CUE), SingleThreadedExecutor(context=listener.context)
    executor.add_node(listener)
    deadline = time.monotonic() + PATIENCE_S
    while not heard.message and time.monotonic() < deadline:
        executor.spin_once(0.1)
    sys.exit(0 if heard.message else "no message crossed DDS")

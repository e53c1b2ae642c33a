"""The graph of `rohil learner`, with the same arguments: the learner for a robot on another computer."""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).parent))
from rohil_launching import declared_arguments, start_nodes


def generate_launch_description() -> LaunchDescription:
    starting = OpaqueFunction(function=start_nodes, args=["learner", "--graph"])
    return LaunchDescription([*declared_arguments("learner"), starting])

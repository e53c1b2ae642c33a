"""The graph of `rohil hil`, with the same arguments."""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).parent))
from rohil_launching import declared_arguments, start_nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declared_arguments("graph"), OpaqueFunction(function=start_nodes, args=["graph"])])

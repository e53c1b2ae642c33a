"""The graph of `rohil hil`, with the same arguments."""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

sys.path.append(str(Path(__file__).parent))
from rohil_launching import ask_rohil, start_nodes


def generate_launch_description() -> LaunchDescription:
    arguments = ask_rohil("graph", "--arguments")
    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes, args=["graph"])])

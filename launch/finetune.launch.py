"""The action server of `rohil serve`. It takes no arguments: each goal brings its own."""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import OpaqueFunction

sys.path.append(str(Path(__file__).parent))
from rohil_launching import start_nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([OpaqueFunction(function=start_nodes, args=["serve", "--graph"])])

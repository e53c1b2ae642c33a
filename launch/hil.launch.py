"""The graph of `rohil hil`, with the same arguments.

ROS's own Python runs this file and need not have rohil's packages, so it asks rohil for the graph as JSON.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited

STOPPED_CLEANLY = (0, 130)
SAVE_TIMEOUT_S = "30"


def ask_rohil(*words: str) -> Any:
    script = Path(get_package_prefix("rohil"), "lib", "rohil", "rohil")
    answer = subprocess.run([script, *words], capture_output=True, text=True)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def stop_all(ended: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if context.is_shutdown:
        return None
    if ended.returncode not in STOPPED_CLEANLY:  # Only an exception makes `ros2 launch` exit non-zero.
        raise RuntimeError(f"node {ended.process_name} ended with status {ended.returncode}; stopping the others")
    return Shutdown(reason=f"{ended.process_name} finished")


def start_nodes(context: LaunchContext) -> list[ExecuteProcess]:
    graph = ask_rohil("graph", "--", *(f"{name}:={value}" for name, value in context.launch_configurations.items()))
    return [
        ExecuteProcess(
            name=name,
            cmd=command,
            additional_env=graph["environment"],
            output="screen",
            sigterm_timeout=SAVE_TIMEOUT_S,
            on_exit=stop_all,
        )
        for name, command in graph["commands"].items()
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = ask_rohil("graph", "--arguments")
    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes)])

"""What the launch files share.

ROS's own Python runs them and need not have rohil's packages, so they ask rohil for the graph as JSON.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch.events.process import ProcessExited

SAVE_TIMEOUT_S = "30"


def ask_rohil(*words: str) -> Any:
    script = Path(get_package_prefix("rohil"), "lib", "rohil", "rohil")
    answer = subprocess.run([script, *words], capture_output=True, text=True)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def declared_arguments(*command: str) -> list[DeclareLaunchArgument]:
    arguments = ask_rohil(*command, "--arguments")
    return [DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()]


def stop_all(ended: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if context.is_shutdown:
        return None
    if ended.returncode != 0:  # Only an exception makes `ros2 launch` exit non-zero.
        raise RuntimeError(f"node {ended.process_name} ended with status {ended.returncode}; stopping the others")
    return Shutdown(reason=f"{ended.process_name} finished")


def start_nodes(context: LaunchContext, *command: str) -> list[ExecuteProcess]:
    """`rohil COMMAND` checks the launch arguments, and prints the graph."""
    graph = ask_rohil(*command, "--", *(f"{name}:={value}" for name, value in context.launch_configurations.items()))
    # `ros2 launch` logs any status but 0 as a death, even of a node that it stopped itself.
    environment = graph["environment"] | {"ROHIL_LAUNCHER": str(os.getpid()), "ROHIL_STOPPED_STATUS": "0"}
    return [
        ExecuteProcess(
            name=name,
            cmd=words,
            additional_env=environment,
            output="screen",
            sigterm_timeout=SAVE_TIMEOUT_S,
            on_exit=stop_all,
        )
        for name, words in graph["commands"].items()
    ]

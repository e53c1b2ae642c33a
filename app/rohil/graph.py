"""The process graphs, as data. The commands and the launch files both start exactly these."""

import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rohil import ONE_THREAD
from rohil.arguments import parse_arguments
from rohil.console.settings import CONSOLE_VARIABLE, ConsoleSettings
from rohil.plan import Plan, make_plan
from rohil.ros_setup import check_ros, ros_environment
from rohil_policies.data.run import RunFolder

PLAN_VARIABLE = "ROHIL_PLAN"


@dataclass(frozen=True)
class Graph:
    namespace: str
    commands: dict[str, list[str]]
    """By node name. When one process ends, all do."""
    environment: dict[str, str]
    """What to set on top of the launcher's own."""


def describe(words: Sequence[str], as_json: bool = False) -> Graph:
    """For these `name:=value` launch arguments."""
    arguments = parse_arguments(words)
    check_ros()
    plan = make_plan(arguments).model_copy(update={"as_json": as_json})
    # A name that no other launch has keeps graphs apart, on any ROS domain.
    namespace = f"/rohil/{plan.robot}_{secrets.token_hex(4)}"
    nodes = _nodes(plan)
    console = console_environment(_console_settings(plan, arguments.console_port), nodes)
    return _graph(namespace, nodes, {PLAN_VARIABLE: plan.model_dump_json()} | console)


def console_environment(settings: ConsoleSettings, nodes: Iterable[str]) -> dict[str, str]:
    """What a graph with a node named `console` adds to its environment."""
    return {CONSOLE_VARIABLE: settings.model_copy(update={"nodes": tuple(nodes)}).model_dump_json()}


def describe_finetuning() -> Graph:
    """Its namespace is fixed, since other programs call it."""
    check_ros()
    return _graph("/rohil", {"finetuner": "finetuner"}, {})


def _graph(namespace: str, modules: dict[str, str], environment: dict[str, str]) -> Graph:
    python, in_namespace = [sys.executable, "-P", "-m"], ["--ros-args", "-r", f"__ns:={namespace}"]
    commands = {
        name: [*python, "rohil_nodes", module, *in_namespace, "-r", f"__node:={name}"]
        for name, module in modules.items()
    }
    return Graph(namespace, commands, ros_environment(os.environ) | ONE_THREAD | environment)


def _nodes(plan: Plan) -> dict[str, str]:
    nodes = {"simulator": "simulator"} if plan.robot == "sim" else {"panda": "panda", "cameras": "realsense"}
    if plan.teleop not in ("none", "console"):
        nodes["teleop"] = "teleop" if plan.attended else "scripted_operator"
    if plan.bench.markers:
        nodes["markers"] = "markers"
    if plan.mode == "train":
        nodes["learner"] = "learner"
    return nodes | {"actor": "actor", "console": "console"}


def _console_settings(plan: Plan, port: int | None) -> ConsoleSettings:
    return ConsoleSettings(
        title=f"{plan.task.name}, {plan.mode}",
        real=plan.robot == "real",
        force_limit_n=plan.task.safety.max_force_n,
        facing_deg=plan.bench.operator_facing_deg,
        cameras=tuple(plan.task.cameras),
        teleop=plan.teleop,
        port=port,
        run=plan.run,
        earlier_episodes=len(RunFolder(plan.run).recorded()) if plan.mode in ("train", "record") else 0,
    )

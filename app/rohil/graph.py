"""The process graphs, as data. The commands and the launch files both start exactly these."""

import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rohil import ONE_THREAD
from rohil.arguments import parse_arguments
from rohil.console.settings import CONSOLE_VARIABLE, ConsoleSettings
from rohil.plan import GraphSetup, Setup, make_plan
from rohil.ros_setup import check_ros, ros_environment
from rohil.skills.plan import Errand, SkillArguments, make_skill_plan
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
    learner = {"learner": "learner"} if plan.mode == "train" else {}
    nodes = _device_nodes(plan) | learner | {"actor": "actor", "console": "console"}
    earlier = len(RunFolder(plan.run).recorded()) if plan.mode in ("train", "record") else None
    console = _console_settings(plan, plan.mode, arguments.console_port, run=plan.run, earlier_episodes=earlier)
    return _with_arm(plan, nodes, console)


def describe_skills(arguments: SkillArguments, errand: Errand | None = None) -> Graph:
    """The skill server, or with an errand only what runs one skill."""
    check_ros()
    plan = make_skill_plan(arguments, errand)
    serving = {"library": "skill_library", "learner": "skill_learner", "console": "skill_console"}
    nodes = {"actor": "skill_actor"} | ({"console": "console"} if errand else serving)
    devices = _device_nodes(plan, "assembly_simulator" if plan.assembles else "simulator")
    return _with_arm(plan, devices | nodes, _console_settings(plan, "skills", arguments.console_port))


def _with_arm(plan: GraphSetup, nodes: dict[str, str], console: ConsoleSettings) -> Graph:
    # A name that no other launch has keeps graphs apart, on any ROS domain.
    namespace = f"/rohil/{plan.robot}_{secrets.token_hex(4)}"
    return _graph(namespace, nodes, {PLAN_VARIABLE: plan.model_dump_json()} | console_environment(console, nodes))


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


def _device_nodes(setup: Setup, simulator: str = "simulator") -> dict[str, str]:
    cameras = {"cameras": "realsense"} if setup.cameras else {}
    nodes = {"simulator": simulator} if setup.robot == "sim" else {"panda": "panda"} | cameras
    if setup.teleop not in ("none", "console"):
        nodes["teleop"] = "teleop" if setup.attended else "scripted_operator"
    return nodes | ({"markers": "markers"} if setup.bench.markers else {})


def _console_settings(setup: Setup, doing: str, port: int | None, **more: Any) -> ConsoleSettings:
    return ConsoleSettings(
        title=f"{setup.task.name}, {doing}",
        real=setup.robot == "real",
        force_limit_n=setup.task.safety.max_force_n,
        facing_deg=setup.bench.operator_facing_deg,
        cameras=tuple(setup.task.cameras),
        teleop=setup.teleop,
        port=port,
        **more,
    )

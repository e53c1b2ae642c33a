"""The process graphs, as data. The commands and the launch files both start exactly these."""

import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rohil import ONE_THREAD
from rohil.arguments import Arguments, Linked, parse_arguments
from rohil.console.settings import CONSOLE_VARIABLE, ConsoleSettings
from rohil.plan import GraphSetup, Setup, make_plan
from rohil.remote.network import NAMESPACE, Link
from rohil.remote.outbox import Outbox
from rohil.ros_setup import check_ros, ros_environment
from rohil.skills.plan import Errand, SkillArguments, make_skill_plan
from rohil_policies.data.run import RunFolder
from rohil_workcell.errors import InputError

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
    link = _link(arguments)
    plan = make_plan(arguments).model_copy(update={"as_json": as_json, "remote": bool(link)})
    learner = {"learner": "learner"} if plan.mode == "train" and not link else {}
    nodes = _device_nodes(plan) | learner | {"actor": "actor", "console": "console"}
    earlier = len(RunFolder(plan.run).recorded()) if plan.mode in ("train", "record") else None
    console = _console_settings(plan, plan.mode, arguments.console_port, run=plan.run, earlier_episodes=earlier)
    graph = _with_arm(plan, nodes, console)
    if not link:
        return graph
    with RunFolder(plan.run).locked("actor"), RunFolder(plan.run).locked("learner"):
        Outbox(plan.run).clear()
    own = [f"{name}={value}" for name, value in link.environment(os.environ).items()]
    return replace(
        graph, commands=graph.commands | {"courier": ["env", *own, *_command(NAMESPACE, "courier", "courier")]}
    )


def describe_learner(arguments: Linked) -> Graph:
    check_ros()
    return _graph(NAMESPACE, {"learner": "remote_learner"}, Link.of(arguments).environment(os.environ))


def _link(arguments: Arguments) -> Link | None:
    if arguments.learner == "local":
        if arguments.address or arguments.peer or arguments.keystore:
            raise InputError("address, peer and keystore are for a remote learner; set learner to remote, or drop them")
        return None
    if arguments.mode != "train":
        raise InputError(f"learner is remote, but mode {arguments.mode} has no learner; drop it")
    if arguments.device and arguments.sim == "mujoco":
        raise InputError("learner is remote, so device is for `rohil learner` on its computer; drop it here")
    return Link.of(arguments)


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
    commands = {name: _command(namespace, name, module) for name, module in modules.items()}
    return Graph(namespace, commands, ros_environment(os.environ) | ONE_THREAD | environment)


def _command(namespace: str, name: str, module: str) -> list[str]:
    remapped = ["--ros-args", "-r", f"__ns:={namespace}", "-r", f"__node:={name}"]
    return [sys.executable, "-P", "-m", "rohil_nodes", module, *remapped]


def _device_nodes(setup: Setup, simulator: str = "simulator") -> dict[str, str]:
    setup.bench.check_markers("the stored bench.yaml")  # One that was named has been checked.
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

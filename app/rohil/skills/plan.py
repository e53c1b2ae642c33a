"""The skill server's launch arguments, and the checked plan that its processes share."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rohil.arguments import Arguments, Robot
from rohil.plan import GraphSetup, Setup, make_setup
from rohil.runs import Run
from rohil.skills.requests import Running
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_sim.assembly.model import TASK_FRAME
from rohil_workcell.assembly.jobs import MAX_PAIRS, TASK, Job
from rohil_workcell.assembly.kits import DEFAULT_KITS
from rohil_workcell.bench import Bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, RelativePath, Section, validate
from rohil_workcell.task import Placement, Task

MAX_TABLE_TILT_DEG = 3
ARM_KEYS = {"scene", "cameras", "control_hz", "tip_m", "safety", "reset"}
"""What the devices' nodes take from a task."""
_LARGEST_JOBS = [Job(kit, kit.actions * MAX_PAIRS) for kit in DEFAULT_KITS.values()]
OBJECT_NAMES = tuple(name for job in _LARGEST_JOBS for name in (*job.part_names, *job.fixture_names))


class SkillArguments(Section):
    robot: Robot = "sim"
    """sim or real."""
    skill: str | None = Field(None, max_length=64)
    """A taught skill, whose limits and cameras the arm then has. Default: it does assembly."""
    space: RelativePath | None = None
    """The Skill Space's folder. Default: the user's own."""
    teleop: Annotated[Literal["spacemouse", "keyboard", "console", "none"], AnyCase] | None = None
    """spacemouse, keyboard, console or none. Default: none in sim, spacemouse on the robot."""
    bench: RelativePath | None = None
    """A YAML file. Required on the robot."""
    robot_ip: str | None = None
    """The robot's address. Required on the robot."""
    realtime: bool = False
    """Run the simulator in real time even with no person at it."""
    console_port: int | None = Field(None, ge=1024, le=65535)
    """Where the console listens, on 127.0.0.1. Default: any free port."""


class Errand(Section):
    """A graph that has one runs its `skill` and ends, instead of serving."""

    asked: Running
    episodes: int = Field(ge=1, le=1_000_000)
    as_json: bool


class SkillPlan(GraphSetup, frozen=True):
    space: Path
    skill: str | None
    errand: Errand | None = None

    @property
    def assembles(self) -> bool:
        return self.task == TASK


def make_skill_plan(arguments: SkillArguments, errand: Errand | None = None) -> SkillPlan:
    space = SkillSpace(arguments.space)
    space.skills()  # Refuses what is no folder.
    skill = space.get(arguments.skill) if arguments.skill else None
    setup = setup_for(arguments, Run.open(space.folder_of(skill)) if skill and skill.model == "taught" else None)
    stepped = setup.is_stepped(arguments.realtime)
    return SkillPlan(**dict(setup), stepped=stepped, space=space.folder, skill=arguments.skill, errand=errand)


def setup_for(arguments: SkillArguments, taught: Run | None) -> Setup:
    simulated = arguments.robot == "sim"
    teleop = arguments.teleop or ("none" if simulated else None)
    devices = arguments.model_dump(include={"robot", "bench", "robot_ip"}) | {"teleop": teleop}
    given = validate(Arguments, devices, "launch arguments")
    if taught:
        own_bench = simulated and taught.settings.robot == "sim" and not arguments.bench
        return make_setup(given, taught.task, taught.bench if own_bench else None)
    if simulated and arguments.bench:
        raise InputError("bench is given, but the simulator builds its own for assembly; drop it, or set robot to real")
    setup = make_setup(given, TASK)
    if simulated:
        return setup.model_copy(update={"bench": Bench(task_frame=Placement.of(TASK_FRAME))})
    if (tilt := np.degrees(np.arccos(setup.bench.task_frame.pose.rotation[2, 2].clip(-1, 1)))) > MAX_TABLE_TILT_DEG:
        raise InputError(f"{arguments.bench}: task_frame leans by {tilt:.0f}°; for assembly it lies on the table, z up")
    return setup


def check_served(skill: Skill, task: Task, served: Task) -> None:
    """The safety layer's limits are fixed when the arm's node starts, and no request may change them."""
    if task.model_dump(include=ARM_KEYS) != served.model_dump(include=ARM_KEYS):
        remedy = f"with skill:={skill.name}" if skill.model == "taught" else "without skill:="
        raise InputError(
            f"the arm has the limits and cameras of {served.name}, and {skill.name} needs its own; launch {remedy}"
        )

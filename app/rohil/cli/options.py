"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from rohil.arguments import Arguments
    from rohil_sim.physics.simulator import Simulator
    from rohil_workcell.files import Model

AsJson = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
TaskName = Annotated[str | None, Option(help="A built-in name or a YAML file.")]
BenchFile = Annotated[Path | None, Option(help="The bench file. Default: the simulator's.")]
Seed = Annotated[int | None, Option(help="Default: the run's, or 0.")]
NewSeed = Annotated[int, Option(min=0, max=2**32 - 1)]
Checkpoint = Annotated[int | None, Option(help="The step of the policy to take. Default: the latest.")]
Robot = Annotated[str, Option(help="sim or real.")]
RobotIp = Annotated[str | None, Option(help="The robot's address; required with --robot real.")]
Teleop = Annotated[str | None, Option(help="spacemouse, keyboard or scripted. Default: scripted in sim.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. Default: cuda if there is one.")]
Changes = Annotated[list[str] | None, Option("--set", help="KEY=VALUE, to change one setting; repeat it.")]
Sim = Annotated[str | None, Option(help="The simulator: mujoco (the default), warp or isaacgym.")]
Python = Annotated[str | None, Option(help="Run the simulator, or a gym: task, under this interpreter.")]
Shift = Annotated[float | None, Option(help="How far from the source light (0) to that lighting (1). Default: 1.")]
Words = Annotated[list[str] | None, Argument(metavar="[NAME:=VALUE]...", help="Launch arguments.")]
Command = Annotated[str, Argument(help="What to do, in words.")]
KitName = Annotated[str | None, Option(help="A variant of the parts, such as m12 or square.")]
Space = Annotated[Path | None, Option(help="The Skill Space's folder. Default: ~/.local/share/rohil/skills.")]


def arguments(**given: object) -> "Arguments":
    """Options go through the same checks as launch arguments."""
    from rohil.arguments import Arguments

    return checked(Arguments, **given)


def simulator(sim: str | None, python: str | None, device: str | None) -> "Simulator":
    """One that can start, on a device that is there."""
    from rohil_policies.compute import choose_device
    from rohil_sim.physics.simulator import Simulator

    choose_device(device)
    (chosen := checked(Simulator, sim=sim, python=python, device=device)).check()
    return chosen


def checked(model: type["Model"], /, **given: object) -> "Model":
    """An option that is not given takes the model's default."""
    from rohil_workcell.files import validate

    return validate(model, {name: value for name, value in given.items() if value is not None}, "options")

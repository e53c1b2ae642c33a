"""The launch arguments, shared by `ros2 launch rohil hil.launch.py`, `rohil hil` and `rohil train`."""

import re
import reprlib
from collections.abc import Sequence
from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Model, RelativePath, Section, WholeNumber, validate

Robot = Annotated[Literal["sim", "real"], AnyCase]
TeleopName = Annotated[Literal["spacemouse", "keyboard", "console", "scripted", "none"], AnyCase]
Mode = Annotated[Literal["train", "record", "eval", "deploy"], AnyCase]


def _as_device(text: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", text):
        raise ValueError(f"{reprlib.repr(text)} should be cpu, cuda or cuda:N")
    return text


class Linked(Section):
    """What the robot's computer shares with a remote learner's."""

    address: IPv4Address | None = None
    """With a remote learner, this computer's address. Nothing leaves loopback without it."""
    peer: IPv4Address | None = None
    """The other computer's."""
    keystore: RelativePath | None = None
    """A ROS 2 keystore with the enclave /rohil, to authenticate and encrypt that link."""
    device: Annotated[str, AfterValidator(_as_device), AnyCase] | None = None
    """Where the learner computes: cpu, cuda or cuda:N. Default: cuda if there is one."""


class Arguments(Linked):
    robot: Robot = "sim"
    """sim or real."""
    sim: Annotated[Literal["mujoco", "warp", "isaacgym"], AnyCase] = "mujoco"
    """The simulator: mujoco, warp or isaacgym."""
    python: str | None = Field(None, max_length=4096)
    """The interpreter that runs the simulator, in a worker. Required for isaacgym."""
    task: str | None = None
    """A built-in name or a YAML file. Default: the run's, or usb_insertion."""
    teleop: TeleopName | None = None
    """spacemouse, keyboard, console, scripted or none. Default: scripted in sim, spacemouse on the robot."""
    mode: Mode = "train"
    """train, record, eval or deploy."""
    bench: RelativePath | None = None
    """A YAML file. Required on the robot."""
    checkpoint: int | None = Field(None, ge=0)
    """The step of the policy to use, or to roll training back to. Default: the latest."""
    source: RelativePath | None = Field(None, alias="from")
    """A run whose policy and episodes the new run starts from."""
    run: RelativePath | None = None
    """The run folder; an existing one resumes. Default: a new one under runs/."""
    robot_ip: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")
    """The robot's address. Required on the robot."""
    learner: Annotated[Literal["local", "remote"], AnyCase] = "local"
    """local, or remote: on the computer at peer."""
    recipe: Annotated[str, AnyCase] | None = None
    """default, hil-serl, bc, hg-dagger, ibrl or act."""
    steps: Annotated[int | None, WholeNumber] = Field(None, ge=0, le=10_000_000)
    """Online steps to train until. Default: the task's."""
    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """Trials to evaluate (50) or deploy (no end), or demonstrations to record until (the task's)."""
    seed: int | None = Field(None, ge=0, lt=2**32)
    """Default: the run's, or 0."""
    realtime: bool = False
    """Run the simulator in real time even with no person at it."""
    lighting: str | None = Field(None, max_length=4096)
    """The simulator's light: a built-in name, a YAML file or an HDRI. Default: the source light."""
    shift: float | None = Field(None, ge=0, le=1)
    """How far to go from the source light (0) to that lighting (1). Default: 1."""
    console_port: int | None = Field(None, ge=1024, le=65535)
    """Where the console listens, on 127.0.0.1. Default: any free port."""


def described(model: type[Section]) -> dict[str, str | None]:
    """What `ros2 launch --show-args` says of each name."""
    return {spec.alias or name: spec.description for name, spec in model.model_fields.items()}


def parse_arguments(words: Sequence[str]) -> Arguments:
    return parse_launch_words(words, Arguments)


def parse_launch_words(words: Sequence[str], model: type[Model]) -> Model:
    """From `name:=value` words."""
    given: dict[str, str] = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"launch arguments: {word!r} is not of the form name:=value")
        if given.setdefault(name, value) != value:
            raise InputError(f"launch arguments: {name} is given twice")
    return validate(model, given, "launch arguments")

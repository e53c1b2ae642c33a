"""What a Gymnasium run is asked for, and what its folder keeps of that."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rohil.runs import check_unused
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Section, WholeNumber, read_yaml, unknown

PREFIX, SETTINGS_FILE = "gym:", "gym.yaml"
STEPS = 3000


class GymRun(Section):
    """The interpreter is not kept: a run may come from someone else."""

    version: Annotated[Literal[1], WholeNumber] = 1
    env: str
    gripper: bool
    blind: bool
    recipe: str
    training: Training


class GymOptions(Section):
    task: str | None = None
    seed: int | None = Field(None, ge=0, lt=2**32)
    recipe: Annotated[str, AnyCase] | None = None
    steps: int = Field(STEPS, ge=0, le=10_000_000)
    demonstrations: int = Field(0, ge=0, le=10_000)
    gripper: bool = False
    blind: bool = False
    python: str | None = None
    device: str | None = None


def is_gym(task: str | None, run: Path | None) -> bool:
    return (task or "").lower().startswith(PREFIX) or bool(run and (run / SETTINGS_FILE).is_file())


def settings_for(path: Path, options: GymOptions) -> GymRun:
    if options.task and not is_gym(options.task, None):
        raise InputError(f"{path}: made with a {PREFIX} task, not {options.task}")
    given = {"env": options.task and options.task[len(PREFIX) :], "recipe": options.recipe, "seed": options.seed}
    given |= {"gripper": options.gripper or None, "blind": options.blind or None}
    if (path / SETTINGS_FILE).is_file():
        stored = read_yaml(path / SETTINGS_FILE, GymRun)
        for key, value in (stored.model_dump() | {"seed": stored.training.seed}).items():
            if given.get(key) not in (None, value):
                raise InputError(f"{path}: made with {key} {value}, not {given[key]}")
        return stored
    check_unused(path, "Gymnasium run")
    if (name := options.recipe or "default") not in RECIPES:
        raise InputError(unknown("recipe", name, RECIPES))
    # Nothing says that its state starts with the tool's pose, which the outcome head would predict.
    training = Training(seed=options.seed or 0, recipe=RECIPES[name].model_copy(update={"outcome_weight": 0}))
    return GymRun(env=str(given["env"]), gripper=options.gripper, blind=options.blind, recipe=name, training=training)

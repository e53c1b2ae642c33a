"""A sequence of tasks, as a YAML file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from rohil_policies.lifelong.network import MAX_TASKS
from rohil_policies.lifelong.settings import Settings
from rohil_policies.skills.card import MAX_TEXT_CHARACTERS
from rohil_workcell.files import AnyCase, Section, WholeNumber, built_in_or_file, read_yaml
from rohil_workcell.task import Name

BUILT_IN = Path(__file__).parent / "sequences"
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS)]


class SequenceTask(Section):
    name: Name
    env: Text
    """A Gymnasium id, or an assembly job such as assembly/nut_pick."""
    description: Text
    """What is to be done. SDW's similarity function reads it."""
    evaluated_on: Text | None = None
    """Another environment for its scores. Default: the same."""
    kit: Annotated[str, AnyCase] | None = None
    """For an assembly job: a variant of the parts."""
    effort: float = Field(1, gt=0, le=100)
    """Its turn has so many times `training.steps`."""


class TaskSequence(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    name: Name
    tasks: tuple[SequenceTask, ...] = Field(min_length=1, max_length=MAX_TASKS)
    learned_margin: float = Field(0, ge=0)
    """A task counts in F once its turn has left it more than this above its untrained score."""
    score_scale: float | None = Field(None, gt=0)
    """What F and T are shares of. Default: each task's largest score in the run, by size."""
    training: Settings = Settings()
    paper_training: Settings | None = None
    """The settings that --paper changes."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [task.name for task in self.tasks]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two tasks are named {twice[0]}; to come back to a task, use training.rounds")
        return self


def load_sequence(name: str) -> TaskSequence:
    return read_yaml(built_in_or_file("sequence", name, BUILT_IN), TaskSequence)

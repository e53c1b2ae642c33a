"""A run: its folder, and the task, bench and settings that it was made with."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from rohil.staging import staged
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays, read_arrays, unnest, write_arrays
from rohil_policies.hil.recipes import Training
from rohil_policies.hil.restart import restart_learner
from rohil_workcell.bench import Bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import Section, WholeNumber, read_yaml, write_yaml
from rohil_workcell.task import Task

POLICY_KEYS = ("cameras", "action_scale", "tip_m", "control_hz", "gripper")
"""What a trained network depends on. The rest of a task may change."""


class RunSettings(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    robot: Literal["sim", "real"]
    recipe: str
    training: Training


def check_fits(task: Task, trained_with: Task, owner: Path) -> None:
    for key in POLICY_KEYS:
        given, stored = (each.model_dump(mode="json", exclude_none=True)[key] for each in (task, trained_with))
        if given != stored:
            raise InputError(f"{owner}: made with {key} {stored}, but task {task.name} has {given}")


def check_unused(path: Path, kind: str) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: not a {kind} folder, and not empty; choose another")


def timestamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")


@dataclass(frozen=True)
class Run:
    path: Path
    settings: RunSettings
    task: Task
    bench: Bench

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.path)

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / "run.yaml").is_file()

    @classmethod
    def open(cls, path: Path) -> Self:
        if not cls.exists(path):
            raise InputError(f"{path}: not a run folder; it has no run.yaml")
        settings = read_yaml(path / "run.yaml", RunSettings)
        return cls(path, settings, read_yaml(path / "task.yaml", Task), read_yaml(path / "bench.yaml", Bench))

    def create(self, source: "Run | None" = None, checkpoint: int | None = None) -> None:
        """Make the folder, with the episodes and policy of `source` if there is one."""
        with self.drafted() as draft:
            if source:
                self.inherit(
                    draft, source.folder.recorded(), read_arrays(source.folder.checkpoint(checkpoint), "checkpoint")
                )

    @contextmanager
    def drafted(self) -> Iterator[RunFolder]:
        """A folder to fill. It becomes the run's whole, or not at all."""
        check_unused(self.path, "run")
        with staged(self.path) as draft:
            for name, content in (("run", self.settings), ("task", self.task), ("bench", self.bench)):
                write_yaml(draft / f"{name}.yaml", content)
            yield RunFolder(draft)

    def inherit(self, draft: RunFolder, episodes: Sequence[Path], checkpoint: Arrays) -> None:
        """Give the draft `episodes`, and `checkpoint` as its policy at step 0."""
        draft.copy_in(episodes)
        write_arrays(draft.features, unnest("features", checkpoint), "features")
        write_arrays(draft.checkpoint_at(0), checkpoint, "checkpoint")
        restart_learner(draft, draft.checkpoint_at(0), self.settings.training.recipe.updates_by(0))

    def store_changes(self, stored: "Run") -> None:
        """Keep the task and bench last trained with, and the earlier ones under history/."""
        for name, new, old in (("task", self.task, stored.task), ("bench", self.bench, stored.bench)):
            if new != old:
                write_yaml(self.path / "history" / f"{timestamp()}-{name}.yaml", old)
                write_yaml(self.path / f"{name}.yaml", new)

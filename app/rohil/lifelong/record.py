"""What a lifelong run stores: what was asked, and after each turn what it knows and how it scored."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from rohil.lifelong.sequence import SequenceTask, TaskSequence
from rohil_policies.data.tensors import Arrays, read_arrays, read_rows, write_arrays
from rohil_policies.lifelong import metrics
from rohil_policies.lifelong.facts import Facts
from rohil_policies.lifelong.sequential import Weights
from rohil_policies.lifelong.spaces import Spaces
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_json, validate, write_atomically

ASKED, STATE = "lifelong.json", "state.safetensors"


class Asked(BaseModel, frozen=True):
    """What a run that resumes must share."""

    version: Literal[1] = 1
    sequence: TaskSequence
    method: str
    seed: int
    model: str | None
    source: Path | None
    functions: dict[str, str] = {}
    """The user's own, by name."""


class Known(BaseModel, frozen=True):
    """A task that the policy has a place for. It may be of an earlier run, whose environments are gone."""

    task: SequenceTask
    choices: int
    facts: Facts | None
    """Only SDW's functions need them."""


class Evaluation(BaseModel, frozen=True):
    steps: int
    scores: tuple[float, ...]
    """Of the sequence's tasks, in order."""


class Turn(BaseModel, frozen=True):
    task: str
    weights: Weights | None
    evaluations: tuple[Evaluation, ...]
    training_seconds: float
    replay_mb: float


class History(BaseModel):
    spaces: Spaces
    known: list[Known]
    before: str | None = None
    """The task that the run it started from ended with."""
    similarity: dict[str, list[list[float]]] = {}
    """By aspect, between the known tasks."""
    untrained: Evaluation | None = None
    turns: list[Turn] = []

    @property
    def names(self) -> list[str]:
        return [each.task.name for each in self.known]

    @property
    def evaluations(self) -> list[Evaluation]:
        first = [self.untrained] if self.untrained else []
        return first + [each for turn in self.turns for each in turn.evaluations]

    @property
    def last_task(self) -> str | None:
        return self.turns[-1].task if self.turns else self.before


@dataclass(frozen=True)
class Record:
    path: Path
    asked: Asked
    history: History

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / ASKED).is_file()

    @classmethod
    def open(cls, path: Path) -> Self:
        asked = read_asked(path)
        try:
            content = json.loads(read_rows(path / STATE, "lifelong", "history").tobytes())
        except ValueError:
            raise InputError(f"{path / STATE}: its history is damaged") from None
        return cls(path, asked, validate(History, content, path / STATE))

    def learner_arrays(self) -> Arrays:
        return read_arrays(self.path / STATE, "lifelong", skip=("history",))

    def save(self, learner: Arrays) -> None:
        """In one file, so that the scores are always those of the policy."""
        history = np.frombuffer(self.history.model_dump_json().encode(), np.uint8)
        write_arrays(self.path / STATE, learner | {"history": history}, "lifelong")

    @property
    def tasks(self) -> tuple[SequenceTask, ...]:
        return self.asked.sequence.tasks

    @property
    def schedule(self) -> tuple[SequenceTask, ...]:
        return self.tasks * self.asked.sequence.training.rounds

    @property
    def finished(self) -> bool:
        return len(self.history.turns) == len(self.schedule)

    def figures(self) -> dict[str, Any]:
        """Of the turns so far, of which there must be one."""
        history, names = self.history, [task.name for task in self.tasks]
        every = np.array([each.scores for each in history.evaluations])
        table = np.array([every[0], *(turn.evaluations[-1].scores for turn in history.turns)])
        turns, scale = [names.index(turn.task) for turn in history.turns], abs(every).max(axis=0)
        sequence = self.asked.sequence
        scale = np.full_like(scale, sequence.score_scale) if sequence.score_scale else scale
        steps = history.evaluations[-1].steps
        return {
            "P": metrics.performance(table, turns),
            "F": metrics.forgetting(table, turns, scale, table > table[0] + sequence.learned_margin),
            "T": metrics.transfer(table, turns, scale),
            "scores": dict(zip(names, table[-1].round(3).tolist(), strict=True)),
            "best": dict(zip(names, every.max(axis=0).round(3).tolist(), strict=True)),
            "steps": steps,
            "steps_per_second": round(steps / sum(turn.training_seconds for turn in history.turns)),
            "replay_mb": max(turn.replay_mb for turn in history.turns),
        }


def read_asked(path: Path) -> Asked:
    if not Record.exists(path):
        raise InputError(f"{path}: not a lifelong run; it has no {ASKED}")
    return validate(Asked, read_json(path / ASKED, 10_000_000), path / ASKED)


def claim(path: Path, asked: Asked) -> None:
    """Make `path` this run's. Until a turn has ended there is nothing to lose, so it may be asked otherwise."""
    if not ((path / STATE).exists() and Record.open(path).history.turns):
        (path / STATE).unlink(missing_ok=True)
        if Record.exists(path) and read_asked(path) != asked:
            for function in path.glob("*.py"):
                function.replace(function.with_suffix(".py.old"))
        write_atomically(path / ASKED, asked.model_dump_json(indent=2).encode())
    elif key := _first_difference(read_asked(path).model_dump(), asked.model_dump()):
        raise InputError(f"{path}: it was made with another {key}; ask the same, or name a new run --from it")


def _first_difference(stored: dict, given: dict) -> str | None:
    for key, value in stored.items():
        if value != given.get(key):
            return f"{key}.{_first_difference(value, given[key])}" if key in ("sequence", "training") else key
    return None

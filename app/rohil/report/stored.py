"""Reading a run's evaluations, and the record of its fine-tuning."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, field_validator

from rohil.runs import Run
from rohil_policies.hil.evaluation import Trial
from rohil_workcell.errors import InputError
from rohil_workcell.files import Model, validate
from rohil_workcell.task import Name

MAX_RUNS, MAX_JSON_MB, MAX_TRIAL_STEPS = 500, 100, 1_000_000


@dataclass(frozen=True, order=True)
class Condition:
    """Where a policy was tried. Trials under different conditions are never pooled."""

    on_robot: bool = False
    lighting: str = ""
    shift: float = 0
    elsewhere: str = ""

    def __str__(self) -> str:
        light = f"lighting {self.lighting}, shift {self.shift:g}" if self.lighting else "source light"
        where = f", other bench or task {self.elsewhere}" if self.elsewhere else ""
        return ("on the robot" if self.on_robot else light) + where


SOURCE_LIGHT = Condition()


class EvaluationRecord(BaseModel, frozen=True):
    """The first reports have no lighting or shift, and their seed only in the file's name."""

    version: Literal[1]
    robot: Literal["sim", "real"]
    checkpoint: int = Field(ge=0)
    seed: int | None = None
    lighting: str | None = None
    shift: float = Field(0, ge=0, le=1)
    elsewhere: str = Field("", max_length=64)
    trials: list[Trial] = Field(min_length=1)

    @field_validator("trials")
    @classmethod
    def _took_steps(cls, trials: list[Trial]) -> list[Trial]:
        if not all(0 <= trial.operator_steps <= trial.steps <= MAX_TRIAL_STEPS and trial.steps for trial in trials):
            raise ValueError("a trial has an impossible number of steps")
        return trials


class DriftRecord(BaseModel, frozen=True):
    updates: int
    original: float
    relit: float
    sensitivity: float


class RelightingRecord(BaseModel, frozen=True):
    relighter: str
    lights: int
    hdris: list[Path] = []
    depth: bool = True


class FinetuneRecord(BaseModel, frozen=True):
    version: Literal[1]
    source: Path
    checkpoint: int
    seed: int
    settings: dict[str, bool | int | float | str | None]
    relit: Name
    relighting: RelightingRecord
    held_out: list[Annotated[str, Field(pattern=r"^\d+\.safetensors$")]]
    drifts: list[DriftRecord]
    classifier_precision: float | None = None
    classifier_recall: float | None = None


@dataclass(frozen=True)
class Evaluation:
    path: Path
    record: EvaluationRecord

    @property
    def condition(self) -> Condition:
        """At shift 0, every lighting is the source light."""
        record = self.record
        if record.lighting and record.shift:
            return Condition(False, record.lighting, record.shift, record.elsewhere)
        return Condition(on_robot=record.robot == "real", elsewhere=record.elsewhere)

    @property
    def seed(self) -> int | None:
        named = re.search(r"-seed(\d+)", self.path.name)
        return int(named[1]) if self.record.seed is None and named else self.record.seed


@dataclass(frozen=True, eq=False)
class StoredRun:
    name: str
    run: Run
    evaluations: list[Evaluation]
    finetuning: FinetuneRecord | None

    @property
    def checkpoint(self) -> int | None:
        """The latest that was evaluated. It stands for the run."""
        return max((evaluation.record.checkpoint for evaluation in self.evaluations), default=None)

    @property
    def seed(self) -> str:
        taught = self.run.settings.training.seed
        return f"{taught}/{self.finetuning.seed}" if self.finetuning else str(taught)


def read_runs(paths: Sequence[Path]) -> list[StoredRun]:
    """A folder that is given twice is read once. A run goes by its folder's name, unless another shares it."""
    if len(paths) > MAX_RUNS:
        raise InputError(f"{len(paths)} folders are given, and the limit is {MAX_RUNS}; make several reports")
    runs = {run.path.resolve(): run for run in map(Run.open, paths)}
    uses = Counter(folder.name for folder in runs)
    return [_read(folder.name if uses[folder.name] == 1 else str(run.path), run) for folder, run in runs.items()]


def _read(name: str, run: Run) -> StoredRun:
    reports, finetuning = sorted(run.folder.reports.glob("[!.]*.json")), run.folder.finetuning
    evaluations = [Evaluation(path, _read_json(path, EvaluationRecord, "move it out of the run")) for path in reports]
    record = _read_json(finetuning, FinetuneRecord, "leave this run out") if finetuning.exists() else None
    return StoredRun(name, run, evaluations, record)


def _read_json(path: Path, model: type[Model], remedy: str) -> Model:
    if path.stat().st_size > MAX_JSON_MB * 1e6:
        raise InputError(f"{path}: larger than the limit of {MAX_JSON_MB} MB; {remedy}")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged report ({error}); {remedy}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: damaged report (it is no JSON object); {remedy}")
    try:
        return validate(model, content, path)
    except InputError as error:
        raise InputError(f"{error}. The report is damaged, or from a newer rohil; {remedy}") from None

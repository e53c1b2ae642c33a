"""A policy taught with HIL-SERL as a skill. Its folder is a run with one checkpoint and no episodes."""

import shutil
from pathlib import Path

from pydantic import Field

from rohil.plan import CLASSIFIER_FILE, CLASSIFIER_FOLDER
from rohil.policy import load_policy
from rohil.report.stored import read_runs
from rohil.runs import Run
from rohil_policies.data.run import RunFolder
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError
from rohil_workcell.files import RelativePath, Section, validate


class Adding(Section):
    run: RelativePath
    description: str
    name: str | None = None
    checkpoint: int | None = Field(None, ge=0)


def add_taught(space: SkillSpace, asked: Adding) -> Skill:
    run = Run.open(asked.run)
    checkpoint = run.folder.checkpoint(asked.checkpoint)
    step, successes = int(checkpoint.stem), _measured(run, int(checkpoint.stem))
    card = {"name": asked.name or run.task.name, "description": asked.description, "model": "taught"}
    record = {"steps": step + run.settings.training.inherited_steps, "episodes": len(successes)}
    rate = {"success_rate": sum(successes) / len(successes)} if successes else {}
    skill = validate(Skill, card | record | rate, "the new skill")
    load_policy(run.path, step)  # A skill never changes, so one that cannot run is refused now.
    return space.add(skill, lambda folder: _copy(run, checkpoint, folder))


def _measured(run: Run, step: int) -> list[bool]:
    """The checkpoint's evaluations on the run's own robot and bench, in its own light."""
    return [
        trial.succeeded
        for evaluation in read_runs([run.path])[0].evaluations
        if (evaluation.record.checkpoint, evaluation.record.robot) == (step, run.settings.robot)
        and not (evaluation.condition.lighting or evaluation.condition.elsewhere)
        for trial in evaluation.record.trials
    ]


def _copy(run: Run, checkpoint: Path, folder: Path) -> None:
    classifier = run.task.reward.classifier_in_use
    if classifier and not (classifier / CLASSIFIER_FILE).is_file():
        raise InputError(f"{classifier}: no classifier there, and {run.path} is judged by it")
    reward = run.task.reward.model_copy(update={"classifier": classifier and CLASSIFIER_FOLDER})
    Run(folder, run.settings, run.task.model_copy(update={"reward": reward}), run.bench).create()
    copies = {checkpoint: RunFolder(folder).checkpoint_at(int(checkpoint.stem))}
    if classifier:
        copies[classifier / CLASSIFIER_FILE] = folder / CLASSIFIER_FOLDER / CLASSIFIER_FILE
    for original, copy in copies.items():
        copy.parent.mkdir()
        shutil.copyfile(original, copy)

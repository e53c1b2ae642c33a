"""`rohil finetune`: from a taught run to a new one whose policy, and classifier, survive other lights."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import torch
from pydantic import Field

from rohil.labelling import was_judged_by_hand
from rohil.plan import CLASSIFIER_FILE, CLASSIFIER_FOLDER
from rohil.relighting import Relighting, choose_set, fill
from rohil.runs import Run, check_unused
from rohil.session import Result, layout_of
from rohil_policies.classifier import Classifier
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import nest
from rohil_policies.finetune.classifier import harden_classifier
from rohil_policies.finetune.offline import Finetuned, finetune
from rohil_policies.finetune.settings import FINETUNINGS, Finetuning
from rohil_policies.hil.policy import Policy
from rohil_policies.relight.store import RelitFrames
from rohil_policies.work import Progress
from rohil_workcell.errors import InputError
from rohil_workcell.files import (
    RelativePath,
    Section,
    changes_in,
    in_home,
    read_yaml,
    unknown,
    validate,
    write_atomically,
    write_yaml,
)
from rohil_workcell.task import Task


class Hardening(Section):
    """What the command and the ROS action are asked."""

    run: RelativePath
    out: RelativePath
    checkpoint: int | None = Field(None, ge=0)
    relit: str | None = None
    recipe: str = "default"
    updates: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    seed: int = Field(0, ge=0, lt=2**32)
    changes: tuple[str, ...] = ()
    """To the recipe, as `key=value`."""
    device: str | None = None


def harden(asked: Hardening, progress: Progress) -> Result:
    """The source run gains relit frames and nothing else. `out` appears only once it is whole."""
    started, run, settings = time.monotonic(), Run.open(asked.run), _settings(asked)
    folder, device = run.folder, choose_device(asked.device)
    episodes = folder.episodes()  # Teaching may add more meanwhile.
    tally = folder.tally(episodes=episodes)
    _check(run, asked.out, tally.demonstrations)
    checkpoint = folder.checkpoint(asked.checkpoint)
    source = Policy.from_checkpoint(checkpoint, run.settings.training.recipe, layout_of(run.task))
    name, relighting = choose_set(folder, asked.relit)
    hardened = _successor(run, asked.out, tally.steps)
    with hardened.drafted() as draft:
        frames, _ = fill(folder, list(run.task.cameras), relighting, name, progress, episodes, device)
        judging = _harden_classifier(
            run, RunFolder(draft.path / CLASSIFIER_FOLDER), frames, relighting, asked, progress, device
        )
        tuned = finetune(source, episodes, frames, settings, asked.seed, progress, device)
        hardened.inherit(draft, episodes, nest("agent", tuned.weights) | nest("features", tuned.featurizer.fitted))
        result = {"run": str(asked.out), "relit": name, "updates": settings.updates, **_drift_summary(tuned), **judging}
        result["seconds"] = round(time.monotonic() - started, 1)
        record = {"version": 1, "source": str(run.path), "checkpoint": int(checkpoint.stem), "seed": asked.seed}
        record |= {"settings": settings.model_dump(), "relighting": relighting.model_dump(mode="json")}
        record |= {"held_out": [path.name for path in tuned.held_out], "drifts": list(map(asdict, tuned.drifts))}
        write_atomically(draft.finetuning, json.dumps(record | result).encode())
    return result


def _settings(asked: Hardening) -> Finetuning:
    settings, file = FINETUNINGS.get(asked.recipe.strip().lower()), in_home(asked.recipe)
    if not (settings or file.suffix or file.is_file()):
        raise InputError(f"{unknown('recipe', asked.recipe, FINETUNINGS)}, or a YAML file")
    settings = settings or read_yaml(file, Finetuning)
    settings = validate(Finetuning, settings.model_dump() | changes_in(asked.changes), "--set")
    return settings.model_copy(update={"updates": asked.updates or settings.updates})


def _check(run: Run, out: Path, demonstrations: int) -> None:
    if out.resolve().is_relative_to(run.path.resolve()):
        raise InputError(f"{out}: it is the source run, or inside it; the result needs a folder of its own")
    if out.exists() and Run.exists(out):
        raise InputError(f"{out}: there is a run there already; choose another folder")
    check_unused(out, "run")
    if not demonstrations:
        raise InputError(f"{run.path}: no demonstrations, which the anchors need; record some and train first")
    if not run.settings.training.recipe.has_plain_agent:
        raise InputError(
            f"{run.path}: made with recipe {run.settings.recipe}; only default and hil-serl are fine-tuned"
        )


def _successor(run: Run, out: Path, steps: int) -> Run:
    """Its classifier has a relative path, so that the folder can be carried to another workstation."""
    training, reward = run.settings.training.model_copy(update={"inherited_steps": steps}), run.task.reward
    if reward.classifier_in_use:
        reward = reward.model_copy(update={"classifier": CLASSIFIER_FOLDER})
    settings, task = (
        run.settings.model_copy(update={"training": training}),
        run.task.model_copy(update={"reward": reward}),
    )
    return Run(out, settings, task, run.bench)


def _harden_classifier(
    run: Run,
    out: RunFolder,
    frames: RelitFrames,
    relighting: Relighting,
    asked: Hardening,
    progress: Progress,
    device: torch.device,
) -> Result:
    """`frames` are the run's, whose episodes correct the classifier where the operator overruled it."""
    if not (path := run.task.reward.classifier_in_use):
        return {}
    source, labelled = Classifier.read(path / CLASSIFIER_FILE, layout_of(run.task)), RunFolder(path)
    if not (episodes := labelled.episodes()):
        raise InputError(f"{path}: the classifier is hardened on its episodes/, which are missing; copy them here")
    own_frames, _ = fill(labelled, frames.cameras, relighting, frames.path.name, progress, device=device)
    relit = [episode for episode in run.folder.episodes() if not frames.missing([episode])]
    corrections = [episode for episode in relit if was_judged_by_hand(episode)]
    classifier, report = harden_classifier(source, (episodes, own_frames), (corrections, frames), asked.seed, progress)
    out.copy_in(episodes)
    classifier.write(out.path / CLASSIFIER_FILE)
    write_yaml(out.path / "task.yaml", read_yaml(path / "task.yaml", Task))
    return {"classifier_precision": report.precision, "classifier_recall": report.recall}


def _drift_summary(tuned: Finetuned) -> Result:
    if not tuned.drifts:
        return {}
    before, after = tuned.drifts[0], tuned.drifts[-1]
    sensitivity = {"light_sensitivity_before": before.sensitivity, "light_sensitivity": after.sensitivity}
    return sensitivity | {"relit_drift": after.relit, "original_drift": after.original, "changed_grips": after.grips}

"""`rohil finetune`: from a taught run to a new one whose policy, and classifier, survive other lights."""

import json
import shutil
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from rohil.plan import CLASSIFIER_FILE
from rohil.relighting import Relighting, choose_set, fill
from rohil.runs import Run, check_unused
from rohil.session import Result, layout_of
from rohil_policies.classifier import Classifier, Report
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import nest
from rohil_policies.finetune.classifier import harden_classifier
from rohil_policies.finetune.offline import Finetuned, finetune
from rohil_policies.finetune.settings import FINETUNINGS, Finetuning
from rohil_policies.hil.policy import Policy
from rohil_policies.work import Progress
from rohil_workcell.errors import InputError
from rohil_workcell.files import RelativePath, Section, in_home, read_yaml, unknown, write_atomically, write_yaml

CLASSIFIER_FOLDER = Path("classifier")


class Hardening(Section):
    """What the command and the ROS action are asked."""

    run: RelativePath
    out: RelativePath
    checkpoint: int | None = Field(None, ge=0)
    relit: str | None = None
    recipe: str = "default"
    updates: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    seed: int = Field(0, ge=0, lt=2**32)


def harden(asked: Hardening, progress: Progress) -> Result:
    """The source run gains relit frames and nothing else. `out` appears only once it is whole."""
    started, run, settings = time.monotonic(), Run.open(asked.run), _settings(asked)
    folder, training = run.folder, run.settings.training
    episodes, tally = folder.episodes(), folder.tally()
    _check(run, asked.out, tally.demonstrations)
    checkpoint = folder.checkpoint(asked.checkpoint)
    source = Policy.from_checkpoint(checkpoint, training.recipe, layout_of(run.task))
    name, relighting = choose_set(folder, asked.relit)
    judge = _hardened_classifier(run, relighting, name, asked.seed, progress)
    frames, _ = fill(folder, list(run.task.cameras), relighting, name, progress, episodes)
    tuned = finetune(source, episodes, frames, settings, asked.seed, progress)

    result = {"run": str(asked.out), "relit": name, "updates": settings.updates, **_drift_summary(tuned)}
    # A relative path, so that the folder can be carried to another workstation.
    reward = run.task.reward.model_copy(update={"classifier": CLASSIFIER_FOLDER}) if judge else run.task.reward
    inherited = run.settings.model_copy(
        update={"training": training.model_copy(update={"inherited_steps": tally.steps})}
    )
    hardened = replace(run, path=asked.out, settings=inherited, task=run.task.model_copy(update={"reward": reward}))
    with hardened.drafted() as draft:
        hardened.inherit(draft, run, nest("agent", tuned.weights) | nest("features", tuned.featurizer.fitted))
        if judge and run.task.reward.classifier:
            shutil.copytree(run.task.reward.classifier / "episodes", draft.path / CLASSIFIER_FOLDER / "episodes")
            judge[0].write(draft.path / CLASSIFIER_FOLDER / CLASSIFIER_FILE)
            write_yaml(draft.path / CLASSIFIER_FOLDER / "task.yaml", hardened.task)
            result |= {"classifier_precision": judge[1].precision, "classifier_recall": judge[1].recall}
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


def _hardened_classifier(
    run: Run, relighting: Relighting, name: str, seed: int, progress: Progress
) -> tuple[Classifier, Report] | None:
    path = run.task.reward.classifier
    if run.task.reward.source != "classifier" or path is None:
        return None
    source, labelled = Classifier.read(path / CLASSIFIER_FILE, layout_of(run.task)), RunFolder(path)
    frames, _ = fill(labelled, list(run.task.cameras), relighting, name, progress)
    return harden_classifier(source, labelled.episodes(), frames, seed, progress)


def _drift_summary(tuned: Finetuned) -> Result:
    if not tuned.drifts:
        return {}
    before, after = tuned.drifts[0], tuned.drifts[-1]
    sensitivity = {"light_sensitivity_before": before.sensitivity, "light_sensitivity": after.sensitivity}
    return sensitivity | {"relit_drift": after.relit, "original_drift": after.original}

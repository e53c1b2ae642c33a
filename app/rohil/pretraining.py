"""A first policy from stored episodes alone, with no robot and no simulator."""

import time

import gymnasium as gym

from rohil.runs import Run
from rohil.session import Result, layout_of
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.learner import Learner
from rohil_workcell.errors import InputError


def pretrain(run: Run) -> Result:
    """Do the updates that the run's episodes allow, and save a checkpoint."""
    started, folder, training, layout = time.monotonic(), run.folder, run.settings.training, layout_of(run.task)
    with folder.locked("actor"), folder.locked("learner"):
        actor = Actor(gym.Env(), folder, training, layout)  # It takes no step, so its environment is empty.
        if not actor.tally.demonstrations:
            raise InputError(f"{run.path}: no demonstrations to learn from")
        if not training.recipe.updates_by(max(actor.tally.steps, 0)):
            raise InputError(f"{run.path}: recipe {run.settings.recipe} learns only as the robot practises; train it")
        learner = Learner(folder, training, layout)
        actor.teach(learner, 0, True, lambda _: None)
    seconds = round(time.monotonic() - started, 1)
    return {"checkpoint": int(folder.checkpoint().stem), "updates": learner.updates, "seconds": seconds}

"""The learner: takes encoded episodes, owes updates for them, and saves."""

from dataclasses import dataclass

import numpy as np
import torch

from rohil_policies.baselines.methods import make_replay, make_trainer
from rohil_policies.compute import CPU
from rohil_policies.data.board import Board
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays, read_arrays, unnest, write_arrays
from rohil_policies.hil.features import Layout
from rohil_policies.hil.policy import write_checkpoint
from rohil_policies.hil.recipes import Recipe, Training
from rohil_policies.hil.sac import weights_of
from rohil_workcell.errors import InputError

CHECKPOINT_STEPS = 500
LOG_UPDATES = 100


@dataclass(frozen=True, eq=False)
class Weights:
    updates: int
    arrays: Arrays


class Learner:
    """Used directly, it is the actor's `LearnerLink`; the learner node puts it behind ROS."""

    def __init__(self, run: RunFolder, training: Training, layout: Layout, device: torch.device = CPU) -> None:
        self._run, self._training, self._device = run, training, device
        torch.manual_seed(training.seed)
        self._trainer = make_trainer(training.recipe, layout, device)
        if run.learner.exists():
            try:
                self._trainer.restore(read_arrays(run.learner, "learner"))
            except (KeyError, RuntimeError):
                raise InputError(f"{run.learner}: its networks do not fit this run's task and recipe") from None
        self.forget()
        self._board = Board(run.tensorboard, "learner")

    @property
    def updates(self) -> int:
        return self._trainer.updates

    @property
    def owed(self) -> int:
        """The updates that the steps so far allow."""
        return max(self._training.recipe.updates_by(self._steps) - self.updates, 0) if self._has_everything else 0

    def forget(self) -> None:
        """Empty the buffers. The networks stay as they are."""
        rng = np.random.default_rng([self._training.seed, self.updates])
        self.replay = make_replay(self._training.recipe, rng, self._device)
        self._steps = -self._training.inherited_steps
        self._has_everything = False

    def add(self, episode: Episode, more: bool = False) -> None:
        """With `more`, stored episodes are still to come, and learning waits for them."""
        if episode.observations:  # Without them it is excluded, and only its steps count.
            self.replay.add(episode)
        self._steps += 0 if episode.demonstration else len(episode)
        self._has_everything = not more

    def update(self) -> None:
        losses = self._trainer.update(self.replay.sample())
        if self.updates % LOG_UPDATES == 1:
            self._board.add("loss", {name: loss.item() for name, loss in losses.items()}, self.updates)
        recipe = self._training.recipe
        online_updates = self.updates - recipe.pretraining_updates
        if online_updates >= 0 and online_updates % (CHECKPOINT_STEPS * recipe.updates_per_step) == 0:
            self.save()

    def catch_up(self) -> None:
        for _ in range(self.owed):
            self.update()

    def weights(self) -> Weights:
        return Weights(self.updates, weights_of(self._trainer.average))

    def save(self) -> None:
        if self.updates:
            self._store(self._trainer.to_arrays())

    def _store(self, state: Arrays) -> None:
        store_learner(self._run, self._training.recipe, state)


def store_learner(run: RunFolder, recipe: Recipe, state: Arrays) -> None:
    """And a checkpoint of the policy in it, unless that step has one."""
    online_updates = int(state["updates"]) - recipe.pretraining_updates
    checkpoint = run.checkpoint_at(max(online_updates, 0) // recipe.updates_per_step)
    write_arrays(run.learner, state, "learner")
    if online_updates >= 0 and not checkpoint.exists():
        write_checkpoint(checkpoint, unnest("average", state), read_arrays(run.features, "features"))

"""Behaviour cloning. HG-DAgger is the same, with the operator's interventions added as they come."""

import numpy as np
import torch
from torch import Tensor, nn

from rohil_policies.hil.features import Layout
from rohil_policies.hil.networks import GRIPS, Encoder, mlp
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch, Replay
from rohil_policies.hil.sac import Losses, Trainer, grip_loss, imitation_loss, outcome_loss


class OperatorReplay(Replay):
    """Gives only steps that the operator chose."""

    def sample(self) -> Batch:
        return self._batch(self._operator_rows())

    def _operator_rows(self) -> np.ndarray:
        return self.demonstrations[self._rng.integers(len(self.demonstrations), size=self._recipe.batch_size)]


class Imitator(nn.Module):
    """A policy with no critic and no noise. Its outputs are the motion before tanh, then a logit for each grip."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__()
        self._recipe, self._layout = recipe, layout
        self._outputs = layout.motion_size + GRIPS * layout.gripper
        self.encoder = Encoder(recipe, layout)

    def imitation_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        raise NotImplementedError

    def losses(self, batch: Batch) -> Losses:
        embedding = self.encoder(batch.state, batch.pixels)
        losses = self.imitation_losses(batch, embedding)
        if weight := self._recipe.outcome_weight:
            losses["outcome"] = weight * outcome_loss(self.encoder.outcome_in(embedding), batch)
        return losses

    def _action(self, outputs: Tensor) -> Tensor:
        motion, grips = outputs[:, : self._layout.motion_size].tanh(), outputs[:, self._layout.motion_size :]
        return torch.cat([motion, grips.argmax(dim=1, keepdim=True) - 1], dim=1) if self._layout.gripper else motion


class Clone(Imitator):
    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__(recipe, layout)
        self.head = mlp(self.encoder.size, recipe.width, self._outputs)

    def act(self, state: Tensor, pixels: Tensor, *, explore: bool) -> Tensor:
        return self._action(self.head(self.encoder(state, pixels)))

    def imitation_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        outputs, size = self.head(embedding), self._layout.motion_size
        losses = {"imitation": self._recipe.imitation_weight * imitation_loss(outputs[:, :size], batch)}
        if self._layout.gripper:
            losses["grip"] = grip_loss(outputs[:, size:], batch.action[:, -1], batch.imitate)
        return losses


class Cloning(Trainer[Imitator]):
    def update(self, batch: Batch) -> Losses:
        losses = self.agent.losses(batch)
        self._descend(torch.stack(list(losses.values())).sum())
        return losses

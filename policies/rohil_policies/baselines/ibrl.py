"""IBRL (Hu et al. 2024): the one SAC update, with a frozen clone that proposes actions beside the actor."""

import torch
from torch import Tensor

from rohil_policies.baselines.cloning import Clone
from rohil_policies.hil.features import Layout
from rohil_policies.hil.networks import Agent, Critics
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch
from rohil_policies.hil.sac import Losses, Sac


def better_proposal(critics: Critics, embedding: Tensor, first: Tensor, second: Tensor) -> Tensor:
    first_value, second_value = (critics(embedding, motion).amin(dim=1, keepdim=True) for motion in (first, second))
    return torch.where(first_value >= second_value, first, second)


class IbrlAgent(Agent):
    """The grip stays with its critic, which already takes the best of all three, the clone's among them."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__(recipe, layout)
        self.clone, self._motion_size = Clone(recipe, layout), layout.motion_size

    def cloned_motion(self, state: Tensor, pixels: Tensor) -> Tensor:
        return self.clone.act(state, pixels, explore=False)[:, : self._motion_size]

    def act(self, state: Tensor, pixels: Tensor, *, explore: bool) -> Tensor:
        """The actor proposal. The weights that act are averaged at the target's rate, so these critics are its."""
        action, size = super().act(state, pixels, explore=explore), self._motion_size
        proposals = action[:, :size], self.cloned_motion(state, pixels)
        action[:, :size] = better_proposal(self.critics, self.encoder(state, pixels), *proposals)
        return action


class Ibrl(Sac):
    """The clone learns during pretraining, when there are only demonstrations, and never again."""

    agent_class = IbrlAgent
    agent: IbrlAgent
    target: IbrlAgent
    average: IbrlAgent

    def update(self, batch: Batch) -> Losses:
        losses = super().update(batch)
        if self.updates == self._recipe.pretraining_updates:  # It is frozen as BC would act: averaged.
            for network in (self.agent, self.target):
                network.clone.load_state_dict(self.average.clone.state_dict())
        return losses

    def critic_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        cloning = self.agent.clone.losses(batch) if self.updates < self._recipe.pretraining_updates else {}
        return super().critic_losses(batch, embedding) | {f"clone_{name}": loss for name, loss in cloning.items()}

    def next_value(self, batch: Batch, following: Tensor, action: Tensor) -> Tensor:
        """The bootstrap proposal."""
        cloned = self.agent.cloned_motion(batch.next_state, batch.next_pixels)
        return torch.maximum(super().next_value(batch, following, action), super().next_value(batch, following, cloned))

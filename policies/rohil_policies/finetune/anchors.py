"""The anchored Bellman and actor objective (the paper's equations 5 to 7), on the one SAC update."""

from copy import deepcopy
from typing import cast

import torch
from torch import Tensor
from torch.distributions import Normal, kl_divergence
from torch.nn import functional as F

from rohil_policies.compute import CPU
from rohil_policies.data.tensors import Arrays
from rohil_policies.finetune.irr import AnchoredBatch
from rohil_policies.finetune.settings import Finetuning
from rohil_policies.hil.features import Layout
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch
from rohil_policies.hil.sac import GRIP_MARGIN, Losses, Sac, tensors_of

Gaussian = tuple[Tensor, Tensor]
"""The mean and standard deviation before tanh."""


def feature_anchor(embedding: Tensor, frozen: Tensor) -> Tensor:
    return (embedding - frozen).square().sum(dim=1).mean()


def mean_anchor(policy: Gaussian, frozen: Gaussian) -> Tensor:
    return (policy[0] - frozen[0]).square().sum(dim=1).mean()


def kl_anchor(policy: Gaussian, frozen: Gaussian) -> Tensor:
    return kl_divergence(Normal(*frozen), Normal(*policy)).sum(dim=1).mean()


def grip_anchor(values: Tensor, frozen: Tensor) -> Tensor:
    """The grip is its critic's best, so what is held is that choice, by a margin like the penalty for gripping."""
    return F.cross_entropy(values / GRIP_MARGIN, frozen.argmax(dim=1))


def anchor_share(settings: Finetuning, updates: int) -> float:
    """The paper's ρ(t)."""
    return 1 - (1 - settings.final_anchor_share) * updates / settings.updates


class AnchoredSac(Sac):
    def __init__(
        self, recipe: Recipe, layout: Layout, settings: Finetuning, source_weights: Arrays, device: torch.device = CPU
    ) -> None:
        schedule = {"learning_rate": settings.learning_rate, "halving_updates": max(settings.updates // 2, 1)}
        super().__init__(recipe.model_copy(update=schedule), layout, device)
        for network in (self.agent, self.target, self.average):
            network.load_state_dict(tensors_of(source_weights))
        self._settings, self._frozen = settings, deepcopy(self.target)
        self._frozen_embedding = torch.empty(0)

    def critic_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        seen = cast("AnchoredBatch", batch).anchor_pixels
        frozen = self._frozen_embedding = self._frozen.encoder(batch.state[-len(seen) :], seen)
        weight = self._settings.feature_anchor * anchor_share(self._settings, self.updates)
        anchor = feature_anchor(embedding[-len(frozen) :], frozen)
        return super().critic_losses(batch, embedding) | {"feature_anchor": weight * anchor}

    def actor_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        settings, frozen = self._settings, self._frozen_embedding
        distance = mean_anchor if settings.action_distance == "mean" else kl_anchor
        anchor = distance(self.agent.actor(embedding[-len(frozen) :].detach()), self._frozen.actor(frozen))
        weight = settings.action_anchor * anchor_share(settings, self.updates)
        losses = {"action_anchor": weight * anchor}
        if self.agent.grip_critic and self._frozen.grip_critic:
            values, wanted = self.agent.grip_critic(embedding[-len(frozen) :]), self._frozen.grip_critic(frozen)
            losses["grip_anchor"] = weight * grip_anchor(values, wanted)
        return super().actor_losses(batch, embedding) | losses

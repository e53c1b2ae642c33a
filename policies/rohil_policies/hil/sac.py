"""The one SAC update. Every recipe with a critic is this update with other settings."""

from copy import deepcopy
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rohil_policies.compute import CPU
from rohil_policies.data.tensors import Arrays, nest, unnest
from rohil_policies.hil.features import Layout
from rohil_policies.hil.networks import GRIPS, OUTCOME_SCALES, Agent, squashed_sample
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch

GRIP_MARGIN = 0.02
"""The difference between two grips' values that counts as clear. It is the penalty for gripping."""

Losses = dict[str, Tensor]
Network = TypeVar("Network", bound=nn.Module)


class Trainer(Generic[Network]):
    """A network, its optimiser, and the running average of it that acts."""

    def __init__(self, recipe: Recipe, agent: Network, device: torch.device = CPU) -> None:
        self._recipe, self.agent = recipe, agent.to(device)
        self.average = deepcopy(agent).requires_grad_(False).eval()
        self._parameters, self._averaged = list(agent.parameters()), list(self.average.parameters())
        self._optimizer = torch.optim.Adam(self._parameters, recipe.learning_rate, fused=True)
        self.updates = 0

    def _descend(self, loss: Tensor) -> None:
        recipe = self._recipe
        if recipe.halving_updates:
            self._optimizer.param_groups[0]["lr"] = recipe.learning_rate / (1 + self.updates / recipe.halving_updates)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        self.updates += 1
        # The average forgets its random start quickly.
        self._follow(self._averaged, max(recipe.average_tau, min(1, 10 / self.updates)))

    @torch.no_grad()
    def _follow(self, followers: list[nn.Parameter], rate: float) -> None:
        torch._foreach_lerp_(followers, self._parameters, rate)  # type: ignore[arg-type]

    def to_arrays(self) -> Arrays:
        arrays = {"updates": torch.tensor(self.updates).numpy()}
        for name, network in self._networks().items():
            arrays |= nest(name, weights_of(network))
        for index, moments in self._optimizer.state_dict()["state"].items():
            arrays |= nest(f"adam/{index}", {name: tensor.cpu().numpy() for name, tensor in moments.items()})
        return arrays

    def restore(self, arrays: Arrays) -> None:
        self.updates = int(arrays["updates"])
        for name, network in self._networks().items():
            network.load_state_dict(tensors_of(unnest(name, arrays)))
        moments = {index: tensors_of(unnest(f"adam/{index}", arrays)) for index in range(len(self._parameters))}
        self._optimizer.load_state_dict(
            self._optimizer.state_dict() | {"state": {i: m for i, m in moments.items() if m}}
        )

    def _networks(self) -> dict[str, nn.Module]:
        return {"agent": self.agent, "average": self.average}


class Sac(Trainer[Agent]):
    agent_class = Agent

    def __init__(self, recipe: Recipe, layout: Layout, device: torch.device = CPU) -> None:
        super().__init__(recipe, self.agent_class(recipe, layout), device)
        self._motion_size = layout.motion_size
        self.target = deepcopy(self.average)
        self._targeted = list(self.target.parameters())

    def update(self, batch: Batch) -> Losses:
        recipe = self._recipe
        embedding = self.agent.encoder(batch.state, batch.pixels)
        losses = self.critic_losses(batch, embedding)
        if self.updates % recipe.critic_updates_per_actor_update == 0:
            losses |= self.actor_losses(batch, embedding)
        if recipe.outcome_weight:
            losses["outcome"] = recipe.outcome_weight * outcome_loss(self.agent.encoder.outcome_in(embedding), batch)
        self._descend(torch.stack(list(losses.values())).sum())
        return losses

    def critic_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        agent, target = self.agent, self.target
        with torch.no_grad():
            following = agent.encoder(batch.next_state, batch.next_pixels)
            following_for_target = target.encoder(batch.next_state, batch.next_pixels)
            next_action, _ = squashed_sample(*agent.actor(following))
            next_value = self.next_value(batch, following_for_target, next_action)
        values = agent.critics(embedding, batch.action[:, : self._motion_size])
        losses = {"critic": bellman_loss(values, batch.reward, batch.discount, next_value)}
        if agent.grip_critic and target.grip_critic:  # Double DQN.
            with torch.no_grad():
                best = agent.grip_critic(following).argmax(dim=1, keepdim=True)
                next_value = target.grip_critic(following_for_target).gather(1, best)[:, 0]
            values = agent.grip_critic(embedding).gather(1, batch.action[:, -1:].round().long() + 1)
            losses["grip"] = bellman_loss(values, batch.reward + batch.gripper_penalty, batch.discount, next_value)
        return losses

    def next_value(self, batch: Batch, following: Tensor, action: Tensor) -> Tensor:
        return self.target.critics(following, action).amin(dim=1)

    def actor_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        """The critics are held still here, and only imitation reaches the encoder."""
        agent, recipe, frozen = self.agent, self._recipe, embedding.detach()
        action, log_probability = squashed_sample(*agent.actor(frozen))
        agent.critics.requires_grad_(False)
        value = agent.critics(frozen, action).mean(dim=1)
        agent.critics.requires_grad_(True)
        temperature = agent.log_temperature.exp()
        excess_entropy = -log_probability.detach().mean() - recipe.entropy_per_dimension * self._motion_size
        losses = {
            "actor": (temperature.detach() * log_probability - value).mean(),
            "temperature": temperature * excess_entropy,
        }
        if recipe.imitation_weight:
            losses["imitation"] = recipe.imitation_weight * imitation_loss(agent.actor(embedding)[0], batch)
        if recipe.grip_imitation_weight and agent.grip_critic:
            logits = agent.grip_critic(embedding) / GRIP_MARGIN
            losses["grip_imitation"] = recipe.grip_imitation_weight * grip_loss(
                logits, batch.action[:, -1], batch.imitate
            )
        return losses

    def _descend(self, loss: Tensor) -> None:
        super()._descend(loss)
        self._follow(self._targeted, self._recipe.target_tau)

    def _networks(self) -> dict[str, nn.Module]:
        return super()._networks() | {"target": self.target}


def bellman_loss(values: Tensor, reward: Tensor, discount: Tensor, next_value: Tensor) -> Tensor:
    """As in HIL-SERL, the backup has no entropy term."""
    return F.mse_loss(values, (reward + discount * next_value)[:, None].expand_as(values))


def imitation_loss(mean: Tensor, batch: Batch) -> Tensor:
    return mean_where(batch.imitate, (mean.tanh() - batch.action[:, : mean.shape[1]]).square().sum(dim=1))


def grip_loss(logits: Tensor, grip: Tensor, imitate: Tensor) -> Tensor:
    """A grip is one step among many of staying, so rare classes count for more; otherwise it would never come."""
    wanted = grip.round().long() + 1
    counts = (F.one_hot(wanted, GRIPS) * imitate[:, None]).sum(dim=0)
    weights = imitate * counts.clamp(min=1).rsqrt()[wanted]
    return (weights * F.cross_entropy(logits, wanted, reduction="none")).sum() / weights.sum().clamp(min=1)


def outcome_loss(predicted: Tensor, batch: Batch) -> Tensor:
    """In hindsight, every frame of a success is labelled with the way to the goal, from the arm's own state."""
    wanted = torch.cat([(batch.outcome / scale).tanh() for scale in OUTCOME_SCALES], dim=1)
    errors = F.smooth_l1_loss(predicted, wanted, reduction="none", beta=0.1)
    return mean_where(batch.succeeded, errors.mean(dim=1))


def mean_where(mask: Tensor, values: Tensor) -> Tensor:
    return (mask * values).sum() / mask.sum().clamp(min=1)


def weights_of(network: torch.nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def tensors_of(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}

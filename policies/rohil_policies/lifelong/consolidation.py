"""The baselines that keep weights near where old tasks left them: EWC, online EWC, and Progress & Compress."""

from collections import deque

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from rohil_policies.lifelong.losses import acting, consistency_loss, reinforcement_loss
from rohil_policies.lifelong.network import Network, Reading
from rohil_policies.lifelong.playing import Policy, Rollouts
from rohil_policies.lifelong.sequential import Sequential
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces

RECENT_BATCHES, FISHER_BATCHES, FISHER_DRAWS = 64, 8, 16
ONLINE_DECAY = 0.99
COMPRESSING_SHARE, MIN_COMPRESSING_UPDATES = 0.5, 200
"""As many updates as this share of the turn's, on its last rollouts."""


def fisher(network: Network, batches: list[Rollouts]) -> Tensor:
    """Its diagonal. The scores of freshly drawn actions are independent and average zero, so one sum serves many."""
    parameters, steps = list(network.parameters()), 0
    squares = torch.zeros_like(parameters_to_vector(parameters))
    for batch in batches:
        policy = acting(network(batch.observations, batch.task)).policy
        for _ in range(FISHER_DRAWS):
            score = policy.log_probability(policy.sample().detach()).sum()
            gradients = torch.autograd.grad(score, parameters, retain_graph=True, materialize_grads=True)
            squares += parameters_to_vector(gradients) ** 2
            steps += batch.rewards.numel()
    return squares / steps


class Ewc(Sequential):
    """The penalties of all old tasks add up to one, about their anchors' mean by importance."""

    importance: Tensor
    anchor: Tensor

    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__(spaces, settings)
        for name in ("importance", "anchor"):
            self.register_buffer(name, torch.zeros_like(self._vector()))
        self._recent: deque[Rollouts] = deque(maxlen=RECENT_BATCHES)

    def learn(self, new: Rollouts, progress: float) -> None:
        super().learn(new, progress)
        self._recent.append(new.draw(self.settings.batch))

    def loss(self, new: Rollouts) -> Tensor:
        return super().loss(new) + self.penalty()

    def penalty(self) -> Tensor:
        weight = self.settings.ewc_weight * self.settings.batch * self.settings.unroll
        return weight / 2 * (self.importance * (self._vector() - self.anchor) ** 2).sum()

    def finish(self) -> None:
        self.consolidate(
            fisher(self.network, list(self._recent)[::-1][:: -(-len(self._recent) // FISHER_BATCHES)]),
            self._vector().detach(),
        )
        self._recent.clear()

    def consolidate(self, importance: Tensor, weights: Tensor) -> None:
        self.importance = self.importance + importance
        self.anchor = self.anchor.lerp(weights, importance / self.importance.clamp(min=1e-20))

    def _vector(self) -> Tensor:
        return parameters_to_vector(self.network.parameters())


class OnlineEwc(Ewc):
    def consolidate(self, importance: Tensor, weights: Tensor) -> None:
        self.importance, self.anchor = ONLINE_DECAY * self.importance + importance, weights


class ProgressAndCompress(OnlineEwc):
    """An active column learns the task with a view of the knowledge base, which then distils it under online EWC."""

    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__(spaces, settings)
        self.active = Network(spaces, settings)
        self.lateral = nn.Linear(settings.width, settings.width, bias=False)
        nn.init.zeros_(self.lateral.weight)
        self._batches = 0

    def explorer(self, observations: Tensor, progress: float) -> Policy:
        self._batches = self._batches + 1 if progress else 1
        return self._progressing

    def loss(self, new: Rollouts) -> Tensor:
        batch = new.draw(self.settings.batch)
        return reinforcement_loss(self._progressing(batch.observations, batch.task), batch, self.settings)[0]

    def finish(self) -> None:
        with torch.no_grad():
            taught = [
                batch._replace(policy=acting(self._progressing(batch.observations, batch.task)).policy.numbers)
                for batch in self._recent
            ]
        updates = max(round(COMPRESSING_SHARE * self._batches * self.settings.updates), MIN_COMPRESSING_UPDATES)
        for done in range(updates):
            batch = taught[self.rng.integers(len(taught))]
            loss = consistency_loss(self.network(batch.observations, batch.task), batch, 1, 0) + self.penalty()
            self.descend(loss, self.settings.learning_rate * min(2 * (1 - done / updates), 1))
        super().finish()

    def _progressing(self, observations: Tensor, task: Tensor) -> Reading:
        with torch.no_grad():
            known = self.network(observations, task).features
        return self.active(observations, task, self.lateral(known))

"""Plain sequential training, which every other method extends."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rohil_policies.data.tensors import Arrays, nest, unnest
from rohil_policies.hil.sac import tensors_of, weights_of
from rohil_policies.lifelong.losses import reinforcement_loss
from rohil_policies.lifelong.network import Network
from rohil_policies.lifelong.playing import Policy, Rollouts
from rohil_policies.lifelong.replay import Replay
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces

MAX_GRADIENT = 40.0


class Weights(NamedTuple):
    """What SDW sets at a switch of task. These values are CLEAR's."""

    buffer: float = 0.5
    """w_buffer: the share of the buffer that old tasks should keep."""
    replay: float = 0.5
    """The share of a batch that is replayed."""
    consistency: float = 1.0
    """λ_consistency: the share of the full cloning weights."""


class Sequential(nn.Module):
    """All that lasts from one task's turn to the next is in its state and its replays."""

    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__()
        self.settings, self.network = settings, Network(spaces, settings)
        self.replays: list[Replay] = []

    @property
    def device(self) -> torch.device:
        return self.network.choices.device

    def begin(self, task: int, weights: Weights, seed: int) -> None:
        torch.manual_seed(seed)
        self.task, self.weights, self.rng = task, weights, np.random.default_rng(seed)
        self.optimizer = torch.optim.Adam(self.parameters(), self.settings.learning_rate, eps=1e-7, fused=True)

    def explorer(self, observations: Tensor, progress: float) -> Policy:
        """Who plays the next rollouts, when `progress` of the turn has passed."""
        return self.network

    def player(self, starts: Tensor, task: int) -> Network:
        """Who is evaluated, given some first observations of the task."""
        return self.network

    def learn(self, new: Rollouts, progress: float) -> None:
        settings = self.settings
        rate = settings.learning_rate * (1 - progress * (1 - settings.final_rate_share))
        for _ in range(settings.updates):
            self.descend(self.loss(new), rate)

    def descend(self, loss: Tensor, rate: float) -> None:
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.zero_grad()
        (loss / (self.settings.batch * self.settings.unroll)).backward()
        nn.utils.clip_grad_norm_(self.parameters(), MAX_GRADIENT)
        self.optimizer.step()

    def loss(self, new: Rollouts) -> Tensor:
        batch = new.draw(self.settings.batch)
        return reinforcement_loss(self.network(batch.observations, batch.task), batch, self.settings)[0]

    def finish(self) -> None:
        """The turn is over."""

    def networks(self) -> Iterable[Network]:
        return (module for module in self.modules() if isinstance(module, Network))

    def to_arrays(self) -> Arrays:
        arrays = nest("state", weights_of(self))
        for index, replay in enumerate(self.replays):
            arrays |= nest(f"replay/{index}", replay.to_arrays())
        return arrays

    def restore(self, arrays: Arrays) -> None:
        self.load_state_dict(tensors_of(unnest("state", arrays)))
        for index, replay in enumerate(self.replays):
            replay.restore(unnest(f"replay/{index}", arrays), self.device)

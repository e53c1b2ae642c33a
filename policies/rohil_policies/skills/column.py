"""A skill's network with no sources: three stages and an action, as each column of the ITN has."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

WIDTH, STAGES = 64, 3
FRESH_LOG_STD = -0.5


class Reading(NamedTuple):
    """What a network makes of a batch of observations."""

    stages: list[Tensor]
    """Each is `WIDTH` wide, for an ITN to fuse, whatever the width of the network."""
    mean: Tensor
    log_std: Tensor
    value: Tensor
    attention: Tensor | None = None


def layer(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(linear.weight, gain)
    nn.init.zeros_(linear.bias)
    return linear


def scalar_head(inputs: int, width: int = WIDTH) -> nn.Sequential:
    """It starts at zero, so that the first advantages are not noise."""
    return nn.Sequential(layer(inputs, width), nn.Tanh(), layer(width, width), nn.Tanh(), layer(width, 1, gain=0))


class Column(nn.Module):
    """Beside its policy and value, a skill keeps what lets others use it: `initiation`, and the range that it knows."""

    low: Tensor
    high: Tensor

    def __init__(self, observation_size: int, action_size: int, critic_extra: int = 0, width: int = WIDTH) -> None:
        super().__init__()
        self.observation_size, self.action_size, self.width = observation_size, action_size, width
        self.stages = nn.ModuleList(layer(size, width) for size in (observation_size, *[width] * (STAGES - 1)))
        self.head = layer(width, action_size, gain=0.01)
        self.log_std = nn.Parameter(torch.full((action_size,), FRESH_LOG_STD))
        self.critic = scalar_head(observation_size + critic_extra, width)
        self.initiation = scalar_head(observation_size).requires_grad_(False)
        self.register_buffer("low", torch.full((observation_size,), -torch.inf))
        self.register_buffer("high", torch.full((observation_size,), torch.inf))

    def forward(self, observations: Tensor) -> Reading:
        stages, features = [], observations
        for stage in self.stages:
            features = torch.tanh(stage(features))
            stages.append(features if self.width == WIDTH else pad(features, (0, WIDTH - self.width)))
        mean = self.head(features)
        return Reading(stages, mean, self.log_std.expand_as(mean), self.critic(observations))

    @torch.inference_mode()
    def act(self, observations: np.ndarray) -> np.ndarray:
        """Without exploration. Takes one observation or a batch."""
        batch = torch.as_tensor(observations, dtype=torch.float32, device=self.low.device).reshape(
            -1, self.observation_size
        )
        return self(batch).mean.clamp(-1, 1).cpu().numpy().reshape(*observations.shape[:-1], -1)

"""The policy and its critic."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces
from rohil_policies.skills.column import FRESH_LOG_STD, STAGES, layer

MAX_TASKS = 64
SYMBOL_BINS, SYMBOL_GAIN = 251, 4.0
TASK_GAIN = 4.0
"""Lets one row of weights tell tasks apart as fast as all the rest tell states apart."""
MASKED = -1e4


class Choice(NamedTuple):
    """A distribution over discrete actions, as log-probabilities."""

    numbers: Tensor

    def log_probability(self, action: Tensor) -> Tensor:
        return self.numbers.gather(-1, action[..., None])[..., 0]

    def entropy(self) -> Tensor:
        return -(self.numbers.exp() * self.numbers).sum(-1)

    def divergence_from(self, old: Tensor) -> Tensor:
        """KL(old ‖ this)."""
        return (old.exp() * (old - self.numbers)).sum(-1)

    def sample(self, rng: torch.Generator | None = None) -> Tensor:
        return (self.numbers - torch.empty_like(self.numbers).exponential_(generator=rng).log()).argmax(-1)

    def best(self, rng: torch.Generator) -> Tensor:
        """Always taking the likeliest choice gets stuck in loops."""
        return self.sample(rng)


class Gaussian(NamedTuple):
    """A distribution over continuous actions, as its means and then its log standard deviations."""

    numbers: Tensor

    def log_probability(self, action: Tensor) -> Tensor:
        mean, log_std = self.numbers.chunk(2, -1)
        return -(((action - mean) / log_std.exp()) ** 2 / 2 + log_std + math.log(2 * math.pi) / 2).sum(-1)

    def entropy(self) -> Tensor:
        return (self.numbers.chunk(2, -1)[1] + math.log(2 * math.pi * math.e) / 2).sum(-1)

    def divergence_from(self, old: Tensor) -> Tensor:
        (mean, log_std), (old_mean, old_log_std) = self.numbers.chunk(2, -1), old.chunk(2, -1)
        spread = ((2 * old_log_std).exp() + (mean - old_mean) ** 2) / (2 * log_std).exp()
        return (log_std - old_log_std + (spread - 1) / 2).sum(-1)

    def sample(self, rng: torch.Generator | None = None) -> Tensor:
        mean, log_std = self.numbers.chunk(2, -1)
        return mean + log_std.exp() * torch.empty_like(mean).normal_(generator=rng)

    def best(self, rng: torch.Generator) -> Tensor:
        return self.numbers.chunk(2, -1)[0]


class Reading(NamedTuple):
    policy: Choice | Gaussian
    value: Tensor
    doubt: Tensor
    """How far off the value expects to be. Only SANE trains it."""
    features: Tensor


class _Tower(nn.Module):
    """The task shifts its first layer, so for one task it is a plain stack of layers."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layer(size, width) for size in (inputs, *[width] * (depth - 1)))
        self.shifts = nn.Parameter(torch.zeros(MAX_TASKS, width))

    def shift(self, task: Tensor) -> Tensor:
        return TASK_GAIN * self.shifts[task]

    def forward(self, inputs: Tensor, task: Tensor) -> Tensor:
        first, *rest = self.layers
        features = torch.tanh(first(inputs) + self.shift(task)[:, None])
        for each in rest:
            features = torch.tanh(each(features))
        return features


class _Head(nn.Module):
    """A last layer for each task that can be told. With another task's, a gripper that never opened never would."""

    def __init__(self, start: nn.Linear, tell_task: bool) -> None:
        super().__init__()
        copies = MAX_TASKS if tell_task else 1
        self.weight, self.bias = (nn.Parameter(torch.stack([each.detach()] * copies)) for each in start.parameters())

    def forward(self, features: Tensor, task: Tensor) -> Tensor:
        return torch.baddbmm(self.bias[task][:, None], features, self.weight[task].mT)


class Network(nn.Module):
    choices: Tensor
    """How many of the discrete actions each task has."""

    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__()
        self.spaces, self._tell_task, width = spaces, settings.tell_task, settings.width
        self.encoder = _encoder(spaces, width)
        inputs = spaces.shape[0] if spaces.sees == "vector" else width
        self.actor, self.critic = _Tower(inputs, width, STAGES), _Tower(inputs, width, STAGES - 1)
        self.head = _Head(layer(width, spaces.actions, gain=0.3 if spaces.discrete else 0.01), settings.tell_task)
        self.value_head = _Head(layer(width, 2, gain=0), settings.tell_task)
        # One for each task, so that a new task is explored however sure the policy is of the old ones.
        self.log_std = nn.Parameter(torch.full((MAX_TASKS, spaces.actions), FRESH_LOG_STD))
        self.register_buffer("choices", torch.full((MAX_TASKS,), spaces.actions))

    def told(self, task: Tensor) -> Tensor:
        return task if self._tell_task else torch.zeros_like(task)

    def forward(self, observations: Tensor, task: Tensor, lateral: Tensor | float = 0.0) -> Reading:
        """Of rollouts × steps, with a task for each rollout."""
        seen = self.encoder(observations.flatten(0, 1)).unflatten(0, observations.shape[:2])
        features = self.actor(seen, told := self.told(task))
        output = self.head(features + lateral, told)
        value, doubt = self.value_head(self.critic(seen, told), told).unbind(-1)
        if not self.spaces.discrete:
            numbers = torch.cat([output, self.log_std[task][:, None].expand_as(output)], -1)
            return Reading(Gaussian(numbers), value, doubt, features)
        lacking = torch.arange(self.spaces.actions, device=task.device) >= self.choices[task][:, None, None]
        return Reading(Choice(output.masked_fill(lacking, MASKED).log_softmax(-1)), value, doubt, features)


class _RareSymbols(nn.Module):
    """A sum of one vector for each cell and its symbol. The cells of one symbol share one weight between them.

    So the only stairs count as much as all the floor. With equal weights, sparse rewards take many times the steps.
    """

    def __init__(self, cells: int, width: int) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(cells * SYMBOL_BINS, width, mode="sum")
        nn.init.normal_(self.table.weight, std=0.1 / SYMBOL_GAIN)

    def forward(self, grids: Tensor) -> Tensor:
        bins = grids.flatten(1).long() % SYMBOL_BINS
        ones = torch.ones(bins.shape, device=bins.device)
        counts = ones.new_zeros(len(bins), SYMBOL_BINS).scatter_add_(1, bins, ones).gather(1, bins)
        rows = bins + SYMBOL_BINS * torch.arange(bins.shape[1], device=bins.device)
        return self.table(rows, per_sample_weights=SYMBOL_GAIN / counts)


class _Shades(nn.Module):
    def forward(self, pictures: Tensor) -> Tensor:
        return pictures / 255


def _encoder(spaces: Spaces, width: int) -> nn.Module:
    if spaces.sees == "vector":
        return nn.Identity()
    if spaces.sees == "symbols":
        return _RareSymbols(math.prod(spaces.shape), width)
    front = nn.Sequential(_Shades())
    for inputs, outputs, kernel, stride in ((spaces.shape[0], 16, 8, 4), (16, 32, 4, 2), (32, 32, 3, 1)):
        front.extend([nn.Conv2d(inputs, outputs, kernel, stride), nn.ReLU()])
    size = front.append(nn.Flatten())(torch.zeros(1, *spaces.shape)).shape[1]
    return front.extend([layer(size, width), nn.ReLU()])

"""The trainable networks above the frozen trunk."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rohil_policies.compute import quickest_float
from rohil_policies.hil.features import Layout, channels
from rohil_policies.hil.recipes import Recipe

STATE_EMBEDDING = 64
OUTCOME_SIZE = 6
"""The leading entries of the state: the tool's pose."""
OUTCOME_SCALES = (0.3, 2.0)
"""In standard deviations of the demonstrations. Without the fine one, the last millimetres count for nothing."""
OUTCOME_GAIN, REST_GAIN = 3.0, 0.3
PREFERENCE_GAIN = 5.0
"""Lets a keypoint's liking for some cells grow as fast as its detector does."""
GRIPS = 3
STD_RANGE = (1e-5, 5.0)


class QuickLinear(nn.Linear):
    """For a layer so wide that converting its numbers costs less than a coarser product saves."""

    def forward(self, inputs: Tensor) -> Tensor:
        dtype = quickest_float(inputs.device) if len(inputs) > 1 else inputs.dtype
        return F.linear(inputs.to(dtype), self.weight.to(dtype)).float() + self.bias


def tanh_layers(*sizes: int, linear: type[nn.Linear] = nn.Linear) -> nn.Sequential:
    layers = ((linear(a, b), nn.LayerNorm(b), nn.Tanh()) for a, b in pairwise(sizes))
    return nn.Sequential(*(module for layer in layers for module in layer))


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """Its output starts near zero, the scale of sparse returns and of careful actions."""
    last = nn.Linear(width, outputs)
    nn.init.uniform_(last.weight, -3e-3, 3e-3)
    nn.init.zeros_(last.bias)
    return tanh_layers(inputs, width, width).append(last)


class SpatialEmbeddings(nn.Module):
    """A few learned weightings of the grid for each channel."""

    def __init__(self, cells: int, channels: int, count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(channels, cells, count) / math.sqrt(cells))

    def forward(self, grid: Tensor) -> Tensor:
        # The products are many times slower, forwards and backwards, unless each channel's numbers lie together.
        by_channel = grid.flatten(0, 1).T.contiguous().unflatten(1, grid.shape[:2])
        return (self.weight.mT @ by_channel.mT).flatten(0, 1).T


class Keypoints(nn.Module):
    """Where each of a few detectors fires most, and how strongly. What one cell teaches holds for all."""

    def __init__(self, grid: int, channels: int, count: int) -> None:
        super().__init__()
        self.detectors, self.preference = nn.Linear(channels, count), nn.Parameter(torch.zeros(grid**2, count))
        self.places = nn.Buffer(torch.cartesian_prod(*[torch.linspace(-1, 1, grid)] * 2), persistent=False)

    def forward(self, grid: Tensor) -> Tensor:
        logits = self.detectors(grid) + PREFERENCE_GAIN * self.preference
        return torch.cat([(logits.softmax(dim=1).mT @ self.places).flatten(1), logits.logsumexp(dim=1) / 3 - 1.5], 1)


def camera_head(recipe: Recipe) -> nn.Sequential:
    cells, count = recipe.grid**2, recipe.spatial_embeddings
    if recipe.keypoints:
        keypoints = Keypoints(recipe.grid, channels(recipe), recipe.keypoints)
        return nn.Sequential(keypoints, tanh_layers(3 * recipe.keypoints, recipe.width))
    if not count:
        linear = QuickLinear if recipe.bfloat16 else nn.Linear
        return nn.Sequential(nn.Flatten(), tanh_layers(cells * channels(recipe), recipe.width, linear=linear))
    embeddings = SpatialEmbeddings(cells, channels(recipe), count)
    return nn.Sequential(embeddings, nn.Dropout(0.1), tanh_layers(count * channels(recipe), recipe.width))


class Encoder(nn.Module):
    """With an outcome head, the embedding ends with its prediction, and the actor and critics lean on that."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__()
        self.cameras = nn.ModuleList(camera_head(recipe) for _ in layout.cameras)
        self.state = tanh_layers(layout.state_size, STATE_EMBEDDING)
        size = recipe.width * len(layout.cameras) + STATE_EMBEDDING
        outcomes = len(OUTCOME_SCALES) * min(OUTCOME_SIZE, layout.state_size) if recipe.outcome_weight else 0
        self.outcome = nn.Linear(size, outcomes) if outcomes else None
        self.size, self._outcome_at = size + outcomes, size
        self._state_noise = recipe.state_noise

    def forward(self, state: Tensor, pixels: Tensor) -> Tensor:
        if self.training and self._state_noise:
            state = state + self._state_noise * torch.randn_like(state)
        views = [head(pixels[:, index].float()) for index, head in enumerate(self.cameras)]
        embedding = torch.cat([*views, self.state(state)], dim=1)
        if self.outcome is None:
            return embedding
        return torch.cat([REST_GAIN * embedding, OUTCOME_GAIN * self.outcome(embedding)], dim=1)

    def outcome_in(self, embedding: Tensor) -> Tensor:
        return embedding[:, self._outcome_at :] / OUTCOME_GAIN


class Actor(nn.Module):
    """A diagonal Gaussian, squashed by tanh."""

    def __init__(self, inputs: int, width: int, actions: int) -> None:
        super().__init__()
        self.net = mlp(inputs, width, 2 * actions)

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and standard deviation before tanh."""
        mean, log_std = self.net(embedding).chunk(2, dim=1)
        return mean, (log_std - 1).exp().clamp(*STD_RANGE)


def squashed_sample(mean: Tensor, std: Tensor) -> tuple[Tensor, Tensor]:
    """An action and its log-probability."""
    noise = torch.randn_like(mean)
    raw = mean + std * noise
    log_gaussian = -0.5 * noise**2 - std.log() - 0.5 * math.log(2 * math.pi)
    log_tanh_slope = 2 * (math.log(2) - raw - F.softplus(-2 * raw))
    return raw.tanh(), (log_gaussian - log_tanh_slope).sum(dim=1)


class Critics(nn.Module):
    def __init__(self, inputs: int, width: int, actions: int) -> None:
        super().__init__()
        self.nets = nn.ModuleList(mlp(inputs + actions, width, 1) for _ in range(2))

    def forward(self, embedding: Tensor, action: Tensor) -> Tensor:
        """Batch × 2."""
        inputs = torch.cat([embedding, action], dim=1)
        return torch.cat([net(inputs) for net in self.nets], dim=1)


class Agent(nn.Module):
    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__()
        self.encoder = Encoder(recipe, layout)
        size, width = self.encoder.size, recipe.width
        self.actor = Actor(size, width, layout.motion_size)
        self.critics = Critics(size, width, layout.motion_size)
        self.grip_critic = mlp(size, width, GRIPS) if layout.gripper else None
        self.log_temperature = nn.Parameter(torch.tensor(math.log(recipe.temperature)))

    def act(self, state: Tensor, pixels: Tensor, *, explore: bool) -> Tensor:
        embedding = self.encoder(state, pixels)
        mean, std = self.actor(embedding)
        motion = squashed_sample(mean, std)[0] if explore else mean.tanh()
        if self.grip_critic is None:
            return motion
        return torch.cat([motion, self.grip_critic(embedding).argmax(dim=1, keepdim=True) - 1], dim=1)

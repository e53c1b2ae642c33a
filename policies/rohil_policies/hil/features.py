"""Everything below the trainable encoder. It runs once per frame, and never in an update."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import gymnasium as gym
import numpy as np
import torch
from torch.nn import functional as F

from rohil_policies.compute import CPU, quickest_float
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.trunk import STAGE_CHANNELS, resnet18, trunk_checksum

MAX_SHIFT_PIXELS = 4
MAX_EPISODES_FITTED, FRAMES_FITTED_PER_EPISODE = 100, 16
TRUNK_BATCH, GPU_TRUNK_BATCH = 8, 128


@dataclass(frozen=True)
class Layout:
    """What a policy sees and does."""

    cameras: tuple[str, ...]
    state_size: int
    motion_size: int
    gripper: bool
    """Whether actions end with one more entry: −1, 0 or 1."""

    @classmethod
    def of(cls, observations: gym.spaces.Dict, actions: gym.spaces.Box, *, gripper: bool) -> Self:
        cameras = tuple(sorted(name for name in observations.spaces if name != "state"))
        return cls(cameras, gym.spaces.flatdim(observations["state"]), actions.shape[0] - gripper, gripper)


def channels(recipe: Recipe) -> int:
    return recipe.whitened_channels or STAGE_CHANNELS[recipe.trunk_stages - 1]


class Featurizer:
    """Turns an observation into `state` and `pixels`: cameras × grid cells × channels, in half precision."""

    def __init__(self, recipe: Recipe, layout: Layout, fitted: Arrays, device: torch.device = CPU) -> None:
        self.recipe, self.layout, self.fitted, self._device = recipe, layout, fitted, device

    @classmethod
    def fit(cls, recipe: Recipe, layout: Layout, demonstrations: Iterable[Episode]) -> Self:
        plain = cls(recipe, layout, {})
        if not recipe.whitened_channels:
            return plain
        rng, episodes = np.random.default_rng(0), list(islice(demonstrations, MAX_EPISODES_FITTED))
        state = np.concatenate([episode.observations["state"] for episode in episodes])
        fitted = {"state.mean": state.mean(axis=0), "state.scale": np.maximum(state.std(axis=0), 1e-3)}
        for name in layout.cameras:
            films = [episode.observations[name] for episode in episodes]
            frames = np.concatenate([rng.choice(film, FRAMES_FITTED_PER_EPISODE) for film in films])
            cells = np.concatenate(plain._trunk(_under_other_lights(frames, rng)))
            mean, basis = _whitening(cells, recipe.whitened_channels)
            weights = np.ones(recipe.grid**2, np.float32)
            if recipe.focus and all(episode.demonstration for episode in episodes):
                ends = np.stack([film[-1] for film in films])
                weights = relevance(plain._trunk(frames) @ basis, plain._trunk(ends) @ basis)
            fitted |= {f"{name}.mean": mean, f"{name}.basis": basis, f"{name}.weights": weights[:, None]}
        return cls(recipe, layout, fitted)

    @cached_property
    def fingerprint(self) -> str:
        """Names a cache: whatever changes the features changes it."""
        recipe = self.recipe
        digest = hashlib.sha256(repr((recipe.trunk_stages, recipe.grid, recipe.shifts, self.layout)).encode())
        for part in (trunk_checksum(), *(array.tobytes() for _, array in sorted(self.fitted.items()))):
            digest.update(part)
        return digest.hexdigest()[:16]

    def __call__(self, observations: Arrays) -> Arrays:
        """For a batch of observations."""
        return {"state": self.standardised(observations["state"]), "pixels": self.project(self.cells(observations))}

    def standardised(self, state: np.ndarray) -> np.ndarray:
        if self.fitted:  # asinh tames forces far beyond those of the demonstrations.
            state = np.arcsinh((state - self.fitted["state.mean"]) / self.fitted["state.scale"] / 3) * 3
        return state.astype(np.float32)

    def cells(self, observations: Arrays) -> np.ndarray:
        """The trunk's output, which nothing fitted has touched: observations × cameras × grid cells × channels."""
        recipe, count = self.recipe, len(next(iter(observations.values())))
        shape = (count, len(self.layout.cameras), recipe.grid**2, STAGE_CHANNELS[recipe.trunk_stages - 1])
        cells = np.empty(shape, np.float32)
        films = [observations[name] for name in self.layout.cameras]
        if count == 1 and len({film.shape for film in films}) == 1:  # A policy that acts waits for one pass only.
            return self._trunk(np.concatenate(films))[None]
        for index, film in enumerate(films):
            cells[:, index] = self._trunk(film)
        return cells

    def project(self, cells: np.ndarray) -> np.ndarray:
        pixels = np.empty((*cells.shape[:-1], channels(self.recipe)), np.float16)
        for index, name in enumerate(self.layout.cameras):
            view = cells[..., index, :, :]
            if self.fitted:
                mean, basis, weights = (self.fitted[f"{name}.{key}"] for key in ("mean", "basis", "weights"))
                view = (view - mean) @ basis * weights
            pixels[..., index, :, :] = view
        return pixels

    def encode(self, episode: Episode, seen: Sequence[Arrays] = ()) -> Episode:
        """The episode as the learner takes it; `pixels` gains an axis for the stored shifts after the first.

        `seen` holds the features of its first observations, if the policy has computed them already.
        """
        if self.recipe.shifts:
            rng = np.random.default_rng(len(episode))
            variants = [self(self._shifted(episode.observations, rng)) for _ in range(self.recipe.shifts)]
        else:
            parts = [*seen, self({name: array[len(seen) :] for name, array in episode.observations.items()})]
            variants = [{name: np.concatenate([part[name] for part in parts]) for name in parts[0]}]
        pixels = np.stack([variant["pixels"] for variant in variants], axis=1)
        return replace(episode, observations={"state": variants[0]["state"], "pixels": pixels}, record={})

    @torch.inference_mode()
    def _trunk(self, frames: np.ndarray) -> np.ndarray:
        recipe, device = self.recipe, self._device
        batches = torch.from_numpy(frames).to(device).split(TRUNK_BATCH if device == CPU else GPU_TRUNK_BATCH)
        dtype = quickest_float(device) if recipe.bfloat16 else torch.float32
        grids = [F.adaptive_avg_pool2d(resnet18(x, recipe.trunk_stages, dtype), recipe.grid) for x in batches]
        return torch.cat(grids).flatten(2).mT.cpu().numpy()

    def _shifted(self, observations: Arrays, rng: np.random.Generator) -> Arrays:
        moved = {name: np.stack([_shift(x, rng) for x in observations[name]]) for name in self.layout.cameras}
        return observations | moved


def relevance(on_the_way: np.ndarray, at_the_goal: np.ndarray) -> np.ndarray:
    """A weight for each cell, from frames × cells × channels.

    What matters to a task changes on the way, yet looks the same at every goal. Clutter differs at the goal too.
    """
    weights = (on_the_way.var(axis=0).mean(axis=1) / (at_the_goal.var(axis=0).mean(axis=1) + 0.05)) ** 2
    return weights / np.sqrt(np.mean(weights**2) + 1e-12)


def _shift(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top, left = rng.integers(2 * MAX_SHIFT_PIXELS + 1, size=2)
    padded = np.pad(frame, [(MAX_SHIFT_PIXELS,) * 2] * 2 + [(0, 0)], mode="edge")
    return padded[top : top + frame.shape[0], left : left + frame.shape[1]]


def _under_other_lights(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The projection is never refitted, so it should keep what matters under lights that were not recorded."""
    gains = rng.lognormal(0, 0.25, (len(frames), 1, 1, 1)) * rng.lognormal(0, 0.1, (len(frames), 1, 1, 3))
    return (frames * gains).clip(0, 255).astype(np.uint8)


def _whitening(samples: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    variances, directions = np.linalg.eigh(np.cov(samples, rowvar=False))
    basis = directions[:, -size:] / np.sqrt(variances[-size:] + 1e-6)
    return samples.mean(axis=0), basis.astype(np.float32)

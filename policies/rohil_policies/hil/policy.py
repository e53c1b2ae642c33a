"""A policy that acts: from one observation to one action."""

from pathlib import Path
from typing import Self

import numpy as np
import torch

from rohil_policies.baselines.methods import make_agent
from rohil_policies.data.tensors import Arrays, nest, read_arrays, unnest, write_arrays
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.rollout import HasMemory
from rohil_policies.hil.sac import tensors_of
from rohil_workcell.errors import InputError


class Policy:
    def __init__(self, featurizer: Featurizer) -> None:
        self.featurizer = featurizer
        self.agent = make_agent(featurizer.recipe, featurizer.layout).eval()

    @classmethod
    def from_checkpoint(cls, path: Path, recipe: Recipe, layout: Layout) -> Self:
        arrays = read_arrays(path, "checkpoint")
        policy = cls(Featurizer(recipe, layout, unnest("features", arrays)))
        try:
            policy.load(unnest("agent", arrays))
        except RuntimeError:
            raise InputError(f"{path}: its networks do not fit this run's task and recipe") from None
        return policy

    def load(self, weights: Arrays) -> None:
        self.agent.load_state_dict(tensors_of(weights))

    def reset(self) -> None:
        """An episode starts. `rollout` calls this."""
        if isinstance(self.agent, HasMemory):
            self.agent.reset()

    def __call__(self, observation: Arrays) -> np.ndarray:
        return self.act(self.see(observation), explore=False)

    def see(self, observation: Arrays) -> Arrays:
        return self.featurizer({name: array[None] for name, array in observation.items()})

    @torch.inference_mode()
    def act(self, features: Arrays, *, explore: bool) -> np.ndarray:
        state, pixels = torch.from_numpy(features["state"]), torch.from_numpy(features["pixels"])
        return self.agent.act(state, pixels, explore=explore)[0].numpy()


def write_checkpoint(path: Path, weights: Arrays, fitted_features: Arrays) -> None:
    write_arrays(path, nest("agent", weights) | nest("features", fitted_features), "checkpoint")

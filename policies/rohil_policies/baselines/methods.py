"""The network, the update and the sampler of each `Recipe.method`."""

import numpy as np
import torch

from rohil_policies.baselines.act import ChunkReplay, ChunkTransformer
from rohil_policies.baselines.cloning import Clone, Cloning, OperatorReplay
from rohil_policies.baselines.ibrl import Ibrl
from rohil_policies.compute import CPU
from rohil_policies.hil.features import Layout
from rohil_policies.hil.networks import Agent
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Replay
from rohil_policies.hil.sac import Sac

_ACTOR_CRITICS: dict[str, type[Sac]] = {"sac": Sac, "ibrl": Ibrl}
_IMITATORS: dict[str, tuple[type[Clone | ChunkTransformer], type[Replay]]] = {
    "bc": (Clone, OperatorReplay),
    "hg-dagger": (Clone, OperatorReplay),
    "act": (ChunkTransformer, ChunkReplay),
}


def make_agent(recipe: Recipe, layout: Layout) -> Agent | Clone | ChunkTransformer:
    if recipe.method in _ACTOR_CRITICS:
        return _ACTOR_CRITICS[recipe.method].agent_class(recipe, layout)
    return _IMITATORS[recipe.method][0](recipe, layout)


def make_trainer(recipe: Recipe, layout: Layout, device: torch.device = CPU) -> Sac | Cloning:
    if recipe.method in _ACTOR_CRITICS:
        return _ACTOR_CRITICS[recipe.method](recipe, layout, device)
    return Cloning(recipe, _IMITATORS[recipe.method][0](recipe, layout), device)


def make_replay(recipe: Recipe, rng: np.random.Generator, device: torch.device = CPU) -> Replay:
    return (Replay if recipe.method in _ACTOR_CRITICS else _IMITATORS[recipe.method][1])(recipe, rng, device)

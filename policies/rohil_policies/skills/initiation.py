"""Learning where a skill is due: in the states that it passes on its way, not after it, nor where others work."""

from collections.abc import Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch.nn.functional import softplus

from rohil_policies.skills.column import Column

UPDATES, BATCH = 1500, 128
OWN_WEIGHT = 5.0
"""Where two skills overlap, both are due."""
RANGE_MARGIN = 0.5
WANDER_TURNS = 0.15
"""How often a hand that has finished takes another direction."""


class Experience(NamedTuple):
    on_the_way: np.ndarray
    afterwards: np.ndarray


def experience(network: Column, envs: gym.vector.VectorEnv, steps: int, seed: int) -> Experience:
    """`envs` go on after a success. From there the hand wanders, and a state is kept while the success stands."""
    rng, shape = np.random.default_rng(seed), (envs.num_envs, network.action_size)
    observations, _ = envs.reset(seed=seed)
    finished, wander = np.zeros(envs.num_envs, bool), np.zeros(shape)
    on_the_way, afterwards = [], []
    for _ in range(steps):
        on_the_way.append(observations[~finished])
        turning = finished & (rng.random(envs.num_envs) < WANDER_TURNS)
        wander[turning] = rng.uniform(-1, 1, shape)[turning]
        actions = np.where(wander.any(axis=1, keepdims=True), wander, network.act(observations))
        observations, _, terminated, truncated, info = envs.step(actions + rng.normal(0, 0.2, shape))
        afterwards.append(info["final_obs"][info["success"]])
        finished = (finished | info["success"]) & ~(terminated | truncated)
        wander[~finished] = 0
    return Experience(np.concatenate(on_the_way), np.concatenate(afterwards))


def fit_initiation(
    network: Column, own: Experience, earlier: Sequence[Experience], later: Sequence[Experience]
) -> None:
    """Where an earlier skill has finished, this one may well be due."""
    due = torch.from_numpy(own.on_the_way)
    low, high = due.aminmax(dim=0)
    network.low, network.high = low - RANGE_MARGIN * (high - low), high + RANGE_MARGIN * (high - low)
    elsewhere = [
        own.afterwards,
        *(other.on_the_way for other in earlier),
        *(states for other in later for states in other),
    ]
    pools = [torch.from_numpy(states).clamp(network.low, network.high) for states in elsewhere if len(states)]
    head = network.initiation.requires_grad_(True)
    optimizer = torch.optim.AdamW(head.parameters(), 3e-3, fused=True)
    for _ in range(UPDATES):
        not_due = torch.cat([_sample(pool, BATCH // len(pools)) for pool in pools] or [due[:0]])
        loss = OWN_WEIGHT * softplus(-head(_sample(due, BATCH))).sum() + softplus(head(not_due)).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    head.requires_grad_(False)


def _sample(pool: torch.Tensor, count: int) -> torch.Tensor:
    return pool[torch.randint(len(pool), (count,))]

"""Learning where a skill is due: in the states that it passes on its way, and neither before nor after those."""

from collections.abc import Callable, Sequence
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
    on_the_way, afterwards, so_far = [], [], [list[np.ndarray]() for _ in finished]
    for _ in range(steps):
        for bench in np.flatnonzero(~finished):
            so_far[bench].append(observations[bench])
        turning = finished & (rng.random(envs.num_envs) < WANDER_TURNS)
        wander[turning] = rng.uniform(-1, 1, shape)[turning]
        actions = np.where(wander.any(axis=1, keepdims=True), wander, network.act(observations))
        observations, _, terminated, truncated, info = envs.step(actions + rng.normal(0, 0.2, shape))
        afterwards.append(info["final_obs"][info["success"]])
        for bench in np.flatnonzero(info["success"] | terminated | truncated):
            on_the_way += so_far[bench] * int(info["success"][bench])  # Where it failed, it is not at home.
            so_far[bench] = []
        finished = (finished | info["success"]) & ~(terminated | truncated)
        wander[~finished] = 0
    return Experience(np.array(on_the_way), np.concatenate(afterwards))


def fit_initiation(
    network: Column, own: Experience, earlier: Sequence[Experience], later: Sequence[Experience]
) -> None:
    """It is due where the skill before it has finished too. Where a later one works, that one goes first anyway."""
    low, high = torch.from_numpy(own.on_the_way).aminmax(dim=0)
    network.low, network.high = low - RANGE_MARGIN * (high - low), high + RANGE_MARGIN * (high - low)

    def sampler(*pools: np.ndarray) -> Callable[[], torch.Tensor]:
        seen = [torch.from_numpy(pool).clamp(network.low, network.high) for pool in pools if len(pool)]
        return lambda: torch.cat([_sample(pool, BATCH // len(seen)) for pool in seen] or [low[None][:0]])

    due = sampler(own.on_the_way, own.on_the_way, *(other.afterwards for other in earlier[-1:]))
    not_due = sampler(*(other.on_the_way for other in earlier), *(each.afterwards for each in (own, *later)))
    head = network.initiation.requires_grad_(True)
    optimizer = torch.optim.AdamW(head.parameters(), 3e-3, fused=True)
    for _ in range(UPDATES):
        loss = OWN_WEIGHT * softplus(-head(due())).sum() + softplus(head(not_due())).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    head.requires_grad_(False)


def _sample(pool: torch.Tensor, count: int) -> torch.Tensor:
    return pool[torch.randint(len(pool), (count,))]

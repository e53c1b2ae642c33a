"""What SDW's similarity function is told about a task: its description, and what random play shows."""

import numpy as np
import torch
from pydantic import BaseModel
from torch.nn.functional import adaptive_avg_pool2d

from rohil_policies.lifelong.network import SYMBOL_BINS
from rohil_policies.lifelong.playing import Arena

PROBE_STEPS = 50
MEANINGS = {
    "text": "a unit vector of the description's meaning; the dot of two is near 1 when they say the same",
    "looks": "a unit vector of what is seen in random play; the dot of two is near 1 when they look alike",
    "actions": "how many actions there are",
    "reward": "the mean size of a step's reward in random play",
    "rewarded": "the share of those steps with a reward above zero",
    "endings": "the share of those steps that end an episode",
}


class Facts(BaseModel, frozen=True):
    text: tuple[float, ...]
    looks: tuple[float, ...]
    actions: int
    reward: float
    rewarded: float
    endings: float


def probe(arena: Arena, text: np.ndarray, actions: int) -> Facts:
    """The same for every seed."""
    rng, count = torch.Generator().manual_seed(0), arena.envs.num_envs
    seen, steps = [arena.reset(0)], []
    for _ in range(PROBE_STEPS):
        if arena.spaces.discrete:
            action = torch.randint(actions, (count,), generator=rng)
        else:
            action = torch.rand(count, actions, generator=rng) * 2 - 1
        observation, rewards, terminated, truncated, _ = arena.step(action)
        seen.append(observation)
        steps.append([abs(rewards).mean(), (rewards > 0).mean(), (terminated | truncated).mean()])
    reward, rewarded, endings = np.mean(steps, axis=0).tolist()
    looks = _looks(torch.cat(seen).cpu(), arena.spaces.sees)
    looks = (looks / looks.norm().clamp(min=1e-9)).tolist()
    return Facts(text=text.tolist(), looks=looks, actions=actions, reward=reward, rewarded=rewarded, endings=endings)


def _looks(observations: torch.Tensor, sees: str) -> torch.Tensor:
    if sees == "symbols":
        return torch.bincount(observations.flatten() % SYMBOL_BINS, minlength=SYMBOL_BINS).sqrt()
    if sees == "picture":
        return adaptive_avg_pool2d(observations.float().mean((0, 1))[None], 12).flatten()
    return torch.cat([observations.mean(0), observations.std(0)])

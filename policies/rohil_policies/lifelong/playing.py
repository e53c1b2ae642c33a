"""A policy at play: rollouts to learn from, and episodes to be scored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from rohil_policies.lifelong.network import Reading
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces
from rohil_policies.skills.trials import shares_of
from rohil_workcell.errors import InputError

Policy = Callable[[Tensor, Tensor], Reading]


class Rollouts(NamedTuple):
    """Each is rollouts × steps. There is one more observation than steps."""

    observations: Tensor
    actions: Tensor
    log_probability: Tensor
    """Under the policy that acted."""
    rewards: Tensor
    """At a time-out, with the value of what would have followed."""
    ended: Tensor
    policy: Tensor
    value: Tensor
    """What cloning aims at."""
    task: Tensor

    @property
    def size(self) -> int:
        return len(self.task)

    def take(self, rows: Tensor) -> "Rollouts":
        return Rollouts._make(column[rows] for column in self)

    def draw(self, count: int) -> "Rollouts":
        return self.take(torch.randperm(self.size, device=self.task.device)[:count])

    def plus(self, other: "Rollouts") -> "Rollouts":
        return Rollouts._make(map(torch.cat, zip(self, other, strict=True)))


@dataclass(frozen=True)
class Arena:
    """One task's environments, which reset in the step that ends an episode, in the joined spaces."""

    envs: gym.vector.VectorEnv
    spaces: Spaces
    task: int
    name: str
    device: torch.device

    def reset(self, seed: int) -> Tensor:
        return self.seen(self.envs.reset(seed=seed)[0])

    def seen(self, observations: np.ndarray) -> Tensor:
        return torch.from_numpy(self.spaces.widened(observations)).to(self.device)

    def read(self, policy: Policy, observations: Tensor) -> Reading:
        return policy(observations[:, None], torch.full((len(observations),), self.task, device=self.device))

    def step(self, actions: Tensor) -> tuple[Tensor, np.ndarray, np.ndarray, np.ndarray, dict]:
        space, given = self.envs.single_action_space, actions.cpu().numpy()
        if isinstance(space, gym.spaces.Box):
            given = (space.low + (given.clip(-1, 1) + 1) / 2 * (space.high - space.low)).astype(space.dtype)
        elif isinstance(space, gym.spaces.Discrete):
            given = given + space.start
        observations, rewards, terminated, truncated, info = self.envs.step(given)
        if not (np.isfinite(observations).all() and np.isfinite(rewards).all()):
            raise InputError(f"task {self.name}: its environment gave an observation or a reward that is not finite")
        return self.seen(observations), rewards, terminated, truncated, info


@torch.no_grad()
def unroll(arena: Arena, policy: Policy, observation: Tensor, settings: Settings) -> Rollouts:
    """A rollout from each environment, which stands at `observation`."""
    observations, steps = [observation], []
    for _ in range(settings.unroll):
        reading = arena.read(policy, observations[-1])
        action = reading.policy.sample()
        following, rewards, terminated, truncated, info = arena.step(action[:, 0])
        reward = torch.tensor(rewards, dtype=torch.float32, device=arena.device)
        reward = reward.clamp(-1, 1) if settings.clip_rewards else reward
        if (timed_out := np.flatnonzero(truncated & ~terminated)).size:
            last = arena.seen(np.stack(info["final_obs"][timed_out]))
            reward[timed_out] += settings.discount * arena.read(policy, last).value[:, 0]
        ended = torch.from_numpy(terminated | truncated).to(arena.device)
        chance = reading.policy.log_probability(action)
        steps.append((action, chance, reward[:, None], ended[:, None], reading.policy.numbers, reading.value))
        observations.append(following)
    columns = [torch.cat(column, dim=1) for column in zip(*steps, strict=True)]
    task = torch.full((len(observation),), arena.task, device=arena.device)
    return Rollouts._make([torch.stack(observations, dim=1), *columns, task])


@torch.no_grad()
def scores(
    arena: Arena, choose: Callable[[Tensor], Policy], episodes: int, seed: int, by_success: bool
) -> Iterator[float]:
    """`choose` sees the starts."""
    owed = shares_of(episodes, arena.envs.num_envs)
    policy = choose(observations := arena.reset(seed))
    rng, returns = torch.Generator(arena.device).manual_seed(seed), np.zeros(len(owed))
    while owed.any():
        action = arena.read(policy, observations).policy.best(rng)[:, 0]
        observations, rewards, terminated, truncated, info = arena.step(action)
        returns, ended = returns + rewards, terminated | truncated
        yield from (info["success"] if by_success else returns)[ended & (owed > 0)].astype(float).tolist()
        owed, returns = (owed - ended).clip(0), returns * ~ended

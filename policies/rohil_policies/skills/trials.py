"""Running a policy on a batch of benches, to measure it or to see where it goes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np

Act = Callable[[np.ndarray], np.ndarray]
RELIABLE = 0.98
"""The success rate at which training may stop."""


class Trial(NamedTuple):
    observations: np.ndarray
    successes: np.ndarray
    """After each step."""


def shares_of(episodes: int, benches: int) -> np.ndarray:
    """Each bench plays its own share, so that short episodes are not favoured."""
    return np.array([len(share) for share in np.array_split(range(episodes), benches)])


def trials(envs: gym.vector.VectorEnv, act: Act, episodes: int, seed: int) -> Iterator[Trial]:
    owed = shares_of(episodes, envs.num_envs)
    steps: list[list[tuple[np.ndarray, bool]]] = [[] for _ in owed]
    observations, _ = envs.reset(seed=seed)
    while owed.any():
        following, _, terminated, truncated, info = envs.step(act(observations))
        for bench in np.flatnonzero(owed):
            steps[bench].append((observations[bench], info["success"][bench]))
            if terminated[bench] or truncated[bench]:
                yield Trial(*map(np.array, zip(*steps[bench], strict=True)))
                owed[bench], steps[bench] = owed[bench] - 1, []
        observations = following


def success_rate(envs: gym.vector.VectorEnv, act: Act, episodes: int, seed: int, level: float = 0.0) -> float:
    """It stops as soon as `level` is out of reach, with the rate so far."""
    results: list[bool] = []
    for trial in trials(envs, act, episodes, seed):
        results.append(bool(trial.successes[-1]))
        if results.count(False) > round((1 - level) * episodes, 6):
            break
    return float(np.mean(results))

"""Measuring a policy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from statistics import fmean

import gymnasium as gym
import numpy as np
from scipy.stats import binomtest

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_policies.hil.rollout import episode_seed, rollout


def trials(env: gym.Env, policy: Callable[[Arrays], np.ndarray], seed: int) -> Iterator[Episode]:
    """Episodes without end. One seed gives every policy the same starts, and none that it trained on."""
    for start in chain([episode_seed("evaluate", seed)], repeat(None)):
        if episode := rollout(env, policy, "watch", start):
            yield episode


@dataclass(frozen=True)
class Trial:
    succeeded: bool
    """A trial in which the operator took over is not a success."""
    steps: int
    operator_steps: int

    @classmethod
    def of(cls, episode: Episode) -> "Trial":
        return cls(episode.succeeded and not episode.operator.any(), len(episode), int(episode.operator.sum()))


def summarise(results: list[Trial], period_s: float) -> dict[str, object]:
    cycles = [trial.steps * period_s for trial in results if trial.succeeded]
    interval = binomtest(len(cycles), len(results)).proportion_ci(method="wilson")
    return {
        "success_rate": len(cycles) / len(results),
        "success_interval": [round(float(bound), 3) for bound in interval],
        "episodes": len(results),
        "mean_seconds": round(fmean(cycles), 2) if cycles else None,
        "intervention_rate": sum(t.operator_steps for t in results) / sum(t.steps for t in results),
    }

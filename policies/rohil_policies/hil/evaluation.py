"""Measuring a policy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from statistics import fmean

import gymnasium as gym
import numpy as np

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_workcell.devices import Scene


def trials(
    env: gym.Env, policy: Callable[[Arrays], np.ndarray], seed: int, scene: Scene | None = None
) -> Iterator[Episode]:
    """Episodes without end. One seed gives every policy the same starts, and none that it trained on.

    A reset only nears its start, by a path that depends on the last episode. Restarting `scene` wipes that trace.
    """
    for index in count():
        if scene and index:
            scene.restart(episode_seed("restart", seed, index))
        if episode := rollout(env, policy, "watch", None if index else episode_seed("evaluate", seed)):
            yield episode


@dataclass(frozen=True)
class Trial:
    succeeded: bool
    """A trial in which the operator took over is not a success."""
    steps: int
    operator_steps: int
    light: str | None = None
    """None is the source light, or a real room's."""

    @classmethod
    def of(cls, episode: Episode, light: str | None = None) -> "Trial":
        return cls(episode.succeeded and not episode.operator.any(), len(episode), int(episode.operator.sum()), light)


def summarise(results: list[Trial], period_s: float) -> dict[str, object]:
    """All trials pooled, and under `lights` those of each light, if there were several."""
    names = dict.fromkeys(trial.light for trial in results if trial.light)
    lights = {name: _pool([trial for trial in results if trial.light == name], period_s) for name in names}
    return _pool(results, period_s) | ({"lights": lights} if len(lights) > 1 else {})


def _pool(results: list[Trial], period_s: float) -> dict[str, object]:
    from scipy.stats import binomtest

    cycles = [trial.steps * period_s for trial in results if trial.succeeded]
    interval = binomtest(len(cycles), len(results)).proportion_ci(method="wilson")
    return {
        "success_rate": len(cycles) / len(results),
        "success_interval": [round(float(bound), 3) for bound in interval],
        "episodes": len(results),
        "mean_seconds": round(fmean(cycles), 2) if cycles else None,
        "intervention_rate": sum(t.operator_steps for t in results) / sum(t.steps for t in results),
    }

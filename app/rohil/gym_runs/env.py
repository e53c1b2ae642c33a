"""Anyone's environment, with the observations and actions that our learner takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from rohil.gym_runs.settings import PREFIX, GymRun
from rohil_policies.data.tensors import Arrays
from rohil_policies.hil.features import Layout
from rohil_sim.worker import Worker
from rohil_workcell.errors import InputError
from rohil_worker.environment import Served


class GymTask(gym.Env):
    def __init__(self, env: str, python: str | None, blind: bool) -> None:
        self._env, self._blind = env, blind
        self._served: Served | None = None
        self._worker = python and Worker(python, "rohil_worker.environment", "a Python that has gymnasium")
        self._call("open", env=env)
        shapes = self._call("shapes")
        spaces = {name: gym.spaces.Box(-np.inf, np.inf, shape) for name, shape in shapes["observation"].items()}
        self.observation_space, self.action_space = (
            gym.spaces.Dict(self._seen(spaces)),
            gym.spaces.Box(-1, 1, shapes["action"]),
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Arrays, dict]:
        return self._seen(self._call("reset", seed=seed, options=options)), {}

    def step(self, action: np.ndarray) -> Any:
        observation, *rest = self._call("step", action=action)
        return self._seen(observation), *rest

    def close(self) -> None:
        if served := self._worker or self._served:
            served.close()

    def _seen(self, parts: dict) -> dict:
        return {"state": parts["state"]} if self._blind else parts

    def _call(self, method: str, **arguments: Any) -> Any:
        if self._worker:
            return self._worker.call(method, **arguments)
        if method != "open":
            return getattr(self._served, method)(**arguments)
        try:
            self._served = Served(**arguments)
        except (gym.error.Error, ImportError, ValueError) as error:
            raise InputError(
                f"{PREFIX}{self._env[:100]}: {error}; if it has a Python of its own, name that with --python"
            ) from None
        return None


@contextmanager
def opened(settings: GymRun, python: str | None) -> Iterator[tuple[GymTask, Layout]]:
    with GymTask(settings.env, python, settings.blind) as env:
        spaces: Any = env.observation_space, env.action_space
        if settings.gripper and spaces[1].shape == (1,):
            raise InputError(f"{PREFIX}{settings.env} has one action, so it cannot have a --gripper besides")
        yield env, Layout.of(*spaces, gripper=settings.gripper)

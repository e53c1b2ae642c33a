"""Any Gymnasium environment, with what it shows reduced to a state vector and pictures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

MIN_PICTURE_PIXELS, MAX_EPISODE_STEPS = 32, 10_000


class Served:
    def __init__(self, env: str) -> None:
        self._env: gym.Env = gym.wrappers.TimeLimit(gym.make(env), MAX_EPISODE_STEPS)
        self._actions: Any = self._env.action_space
        space = self._actions
        if not (isinstance(space, gym.spaces.Box) and len(space.shape) == 1 and space.is_bounded()):
            raise ValueError(f"its action is {space}; it must be a bounded Box of one axis")
        self._shapes = {name: array.shape for name, array in _reduced(self._env.observation_space.sample()).items()}

    def shapes(self) -> dict:
        return {"observation": self._shapes, "action": self._actions.shape}

    def reset(self, seed: int | None, options: dict | None) -> dict:
        return _reduced(self._env.reset(seed=seed, options=options)[0])

    def step(self, action: np.ndarray) -> list:
        """Actions are from −1 to 1. The operator's is read as HIL-SERL's environments, or LeRobot's, report it."""
        low, span = self._actions.low, self._actions.high - self._actions.low
        scaled = (low + (np.clip(action, -1, 1) + 1) / 2 * span).astype(self._actions.dtype)
        observation, reward, terminated, truncated, info = self._env.step(scaled)
        chosen = info.get("teleop_action") if info.get("is_intervention") else info.get("intervene_action")
        if chosen is not None:
            action = 2 * (np.asarray(chosen) - low) / np.where(span, span, 1) - 1
        told = {"operator": chosen is not None, "action": np.clip(action, -1, 1).astype(np.float32)}
        if (success := info.get("is_success", info.get("success"))) is not None:  # As rohil's own tasks pay and end.
            reward, terminated = bool(success), terminated or success
        return [_reduced(observation), float(reward), bool(terminated), bool(truncated), told]

    def close(self) -> None:
        self._env.close()


def _reduced(observation: Any) -> dict[str, np.ndarray]:
    pictures, numbers = {}, []
    for name, array in _leaves(observation, "image"):
        if array.dtype.kind not in "biuf":
            raise ValueError(f"its observation {name} is not numbers")
        if array.dtype == np.uint8 and array.ndim >= 3 and array.shape[-3] == 3:
            array = np.moveaxis(array, -3, -1)
        if array.dtype == np.uint8 and array.ndim >= 2 and sorted(array.shape)[-2] >= MIN_PICTURE_PIXELS:
            if array.shape[-1] != 3:
                raise ValueError(f"its picture {name} has the shape {array.shape}, and must be RGB")
            pictures[name] = array.reshape(-1, *array.shape[-3:])[-1].copy()  # Some environments draw into one buffer.
        else:
            numbers.append(array.ravel())
    return {**pictures, "state": np.concatenate(numbers or [np.zeros(1)]).astype(np.float32)}


def _leaves(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, (Mapping, tuple)):
        for key, inner in sorted(value.items()) if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(inner, f"{name}_{key}")
    else:
        yield name, np.asarray(value)

"""One observation and one action that serve every task of a sequence."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import gymnasium as gym
import numpy as np
from pydantic import BaseModel

from rohil_workcell.errors import InputError

MAX_CELLS, MIN_PICTURE_PIXELS = 2048, 36


class Spaces(BaseModel, frozen=True):
    sees: Literal["vector", "symbols", "picture"]
    """Symbols are a grid of whole numbers that name things. A picture has its channels first."""
    shape: tuple[int, ...]
    discrete: bool
    actions: int
    """How many there are to choose from, or how many numbers one has."""

    @classmethod
    def of(cls, name: str, observation: gym.Space, action: gym.Space) -> Self:
        if isinstance(action, gym.spaces.Discrete):
            acts: dict[str, Any] = {"discrete": True, "actions": int(action.n)}
        elif isinstance(action, gym.spaces.Box) and len(action.shape) == 1 and action.is_bounded():
            acts = {"discrete": False, "actions": action.shape[0]}
        else:
            raise InputError(f"task {name}: its action is {action}; it must be Discrete, or a bounded Box of one axis")
        if isinstance(observation, gym.spaces.Box):
            shape, whole = observation.shape, np.issubdtype(observation.dtype, np.integer)
            if len(shape) == 1:
                return cls(sees="vector", shape=shape, **acts)
            if len(shape) == 2 and whole and np.prod(shape) <= MAX_CELLS:
                return cls(sees="symbols", shape=shape, **acts)
            if len(shape) == 3 and observation.dtype == np.uint8 and min(shape[1:]) >= MIN_PICTURE_PIXELS:
                return cls(sees="picture", shape=shape, **acts)
        raise InputError(
            f"task {name}: its observation is {str(observation)[:200]}; it must be a vector, a grid of up to "
            f"{MAX_CELLS} symbols, or a picture of at least {MIN_PICTURE_PIXELS} pixels a side"
        )

    def __str__(self) -> str:
        acts = f"chooses among {self.actions} actions" if self.discrete else f"acts with {self.actions} numbers"
        return f"sees {self.sees} of {' × '.join(map(str, self.shape))} and {acts}"

    def holds(self, other: "Spaces") -> bool:
        """A shorter vector is padded with zeros, and choices that a task lacks are masked."""
        same_kind = (self.sees, self.discrete) == (other.sees, other.discrete)
        sees = self.shape >= other.shape if self.sees == "vector" else self.shape == other.shape
        acts = self.actions >= other.actions if self.discrete else self.actions == other.actions
        return same_kind and sees and acts

    @property
    def dtype(self) -> str:
        return {"vector": "float32", "symbols": "int32", "picture": "uint8"}[self.sees]

    def widened(self, observations: np.ndarray) -> np.ndarray:
        """A new array, for a batch."""
        wide = np.zeros((len(observations), *self.shape), self.dtype)
        wide[..., : observations.shape[-1]] = observations
        return wide


def join(tasks: Mapping[str, Spaces]) -> Spaces:
    (first_name, first), *others = tasks.items()
    joined = first
    for name, own in others:
        larger = {key: max(getattr(joined, key), getattr(own, key)) for key in ("shape", "actions")}
        joined = joined.model_copy(update=larger)
        if not (joined.holds(own) and joined.holds(first)):
            raise InputError(f"one policy cannot serve both tasks: {first_name} {first}, but {name} {own}")
    return joined

"""One episode: T steps between T + 1 observations."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self

import numpy as np

from rohil_policies.data.tensors import Arrays, nest, read_arrays, unnest, write_arrays
from rohil_workcell.errors import InputError


@dataclass(frozen=True, eq=False)
class Episode:
    action: np.ndarray
    """What was executed."""
    policy_action: np.ndarray
    """What the policy asked for; zero in a demonstration."""
    operator: np.ndarray
    """Whether the operator chose the action."""
    valid: np.ndarray
    """False where a pause or a fault lies between the step's two observations. Never learned from."""
    reward: np.ndarray
    gripper_penalty: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    demonstration: np.ndarray
    """One flag for the whole episode."""
    observations: Arrays = field(default_factory=dict)
    record: Arrays = field(default_factory=dict)
    """What is kept beside each observation but hidden from the policy: depth, poses, times."""

    def __len__(self) -> int:
        return len(self.reward)

    @property
    def succeeded(self) -> bool:
        return bool(self.terminated[-1] and self.reward[-1] > 0)

    def to_arrays(self) -> Arrays:
        labels = {name: getattr(self, name) for name in _LABELS}
        return labels | nest("observations", self.observations) | nest("record", self.record)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labels = {name: arrays[name] for name in _LABELS}
        return cls(**labels, observations=unnest("observations", arrays), record=unnest("record", arrays))

    def write(self, path: Path) -> None:
        write_arrays(path, self.to_arrays(), "episode")

    @classmethod
    def read(cls, path: Path, *, observations: bool = True, record: bool = True) -> Self:
        skip = ("observations/",) * (not observations) + ("record/",) * (not record)
        try:
            return cls.from_arrays(read_arrays(path, "episode", skip))
        except KeyError as missing:
            raise InputError(f"{path}: damaged episode; it has no {missing}") from None


_LABELS = [spec.name for spec in fields(Episode) if spec.type is np.ndarray]

"""One episode: T steps between T + 1 observations."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from rohil_policies.data.review import Review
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

    def relabelled(self, succeeded: bool) -> Self:
        """As if the operator had ended it by pressing success, or failure."""
        if succeeded == self.succeeded:
            return self
        last, record = np.arange(len(self)) == len(self) - 1, dict(self.record)
        if "success_button" in record:
            record["success_button"] = np.append(False, last) & succeeded
        reward = np.where(last, 1, self.reward) if succeeded else np.minimum(self.reward, 0)
        ending = {"terminated": last, "truncated": np.zeros_like(last)}
        return replace(self, reward=reward.astype(np.float32), record=record, **ending)

    def reviewed(self, review: Review, where: str) -> Self:
        """A label that learning could not follow is refused, unless the episode is excluded anyway."""
        if not review.label:
            return self
        success = review.label == "success"
        if not review.excluded:
            if self.demonstration and not success:
                raise InputError(f"{where}: a demonstration cannot be a failure; exclude it instead")
            if success and not (self.succeeded or self.valid[-1]):
                raise InputError(
                    f"{where}: a stop, fault or pause interrupted the last step, which is never learned from, "
                    "so it cannot be made a success; leave it as recorded, or exclude it"
                )
        return self.relabelled(success)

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
        """With the label that its review gives it."""
        episode = cls.read_as_recorded(path, observations=observations, record=record)
        return episode.reviewed(Review.of(path), str(Review.file(path)))

    @classmethod
    def read_as_recorded(cls, path: Path, *, observations: bool = True, record: bool = True) -> Self:
        skip = ("observations/",) * (not observations) + ("record/",) * (not record)
        try:
            return cls.from_arrays(read_arrays(path, "episode", skip))
        except KeyError as missing:
            raise InputError(f"{path}: damaged episode; it has no {missing}") from None


_LABELS = [spec.name for spec in fields(Episode) if spec.type is np.ndarray]

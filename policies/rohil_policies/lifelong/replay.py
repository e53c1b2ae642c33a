"""A replay buffer of whole rollouts, and the three ways in which it is filled."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from rohil_policies.data.tensors import Arrays
from rohil_policies.lifelong.playing import Rollouts
from rohil_workcell.errors import InputError

BASE_INSERTION, INSERTION_GAIN = 0.1, 1.0


def insert_probability(old_share: float, wanted_old_share: float) -> float:
    """P_insert = P_base + λ (1 − w_buffer / p_old). With no old data there is nothing to protect."""
    if not old_share:
        return 1.0
    return float(np.clip(BASE_INSERTION + INSERTION_GAIN * (1 - wanted_old_share / old_share), 0, 1))


class Replay:
    """It lives where its rollouts do, and takes its shapes from the first of them."""

    def __init__(self, megabytes: float) -> None:
        self._megabytes, self._offered = megabytes, 0
        self._store: Rollouts | None = None
        self.tasks = np.empty(0, int)
        """Of each slot that is in use."""
        self._arrivals = np.empty(0, int)

    def __len__(self) -> int:
        return len(self.tasks)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._store or ())

    def old_share(self, task: int) -> float:
        return float(np.mean(self.tasks != task)) if len(self) else 0.0

    def earnings(self) -> np.ndarray:
        """Of each slot, its rewards above zero."""
        if not self._store:
            return np.empty(0)
        return self._store.rewards[: len(self)].clamp(min=0).sum(dim=1).double().cpu().numpy()

    def take(self, slots: np.ndarray) -> Rollouts:
        assert self._store
        return self._store.take(torch.from_numpy(slots))

    def retarget(self, slots: np.ndarray, policy: Tensor, value: Tensor) -> None:
        assert self._store
        self._store.policy[slots], self._store.value[slots] = policy, value

    def add_to_reservoir(self, new: Rollouts, rng: np.random.Generator) -> None:
        """CLEAR: every rollout ever offered is as likely to be held."""
        for row in self._overflow(new):
            if (slot := int(rng.integers(self._offered))) < len(self):
                self._put(slot, new, row)

    def add_by_weight(self, new: Rollouts, wanted_old_share: float, rng: np.random.Generator) -> None:
        """The paper's SDW: what is inserted takes any slot."""
        for row in self._overflow(new):
            if rng.random() < insert_probability(self.old_share(int(new.task[row])), wanted_old_share):
                self._put(int(rng.integers(len(self))), new, row)

    def add_newest(self, new: Rollouts, wanted_old_share: float, rng: np.random.Generator) -> None:
        """Ours: what is inserted takes from the largest old task, and the rest replaces its own task's oldest.

        So no task is ever lost, and each is remembered by how it ended, not by how it began.
        """
        for row in self._overflow(new):
            task, counts = int(new.task[row]), np.bincount(self.tasks, minlength=int(new.task[row]) + 1)
            own, counts[task], share = counts[task], 0, self.old_share(task)
            # However the weights fall, each task keeps an even share for itself, or half of one.
            even = len(self) / (np.count_nonzero(counts) + 1)
            grows = own < even / 2 or rng.random() < insert_probability(share, wanted_old_share)
            loser = counts.argmax() if grows and counts.max() > even / 2 else task
            if (slots := np.flatnonzero(self.tasks == loser)).size:
                self._put(slots[self._arrivals[slots].argmin()], new, row)

    def to_arrays(self) -> Arrays:
        columns = self._store._asdict().items() if self._store else ()
        held = {name: column[: len(self)].cpu().numpy() for name, column in columns}
        return held | {"arrivals": self._arrivals, "offered": np.array(self._offered)}

    def restore(self, arrays: Arrays, device: torch.device) -> None:
        self._store, self.tasks, self._arrivals = None, np.empty(0, int), np.empty(0, int)
        if "task" in arrays:
            held = Rollouts._make(torch.from_numpy(arrays[name]) for name in Rollouts._fields)
            if list(self._overflow(held, device)):
                raise InputError(f"replay_mb is {self._megabytes:g}, which is less than the replay that is stored")
        self._arrivals, self._offered = arrays["arrivals"].copy(), int(arrays["offered"])

    def _overflow(self, new: Rollouts, device: torch.device | None = None) -> Iterator[int]:
        """Stores what there is room for, and yields each other row."""
        if not self._store:
            slots = int(self._megabytes * 1e6 // sum(column[0].nbytes for column in new))
            if not slots:
                raise InputError(f"replay_mb is {self._megabytes:g}, which is less than one rollout takes")
            self._store = Rollouts._make(column.new_empty((slots, *column.shape[1:]), device=device) for column in new)
        used, fitting = len(self), min(new.size, self._store.size - len(self))
        for column, given in zip(self._store, new, strict=True):
            column[used : used + fitting] = given[:fitting]
        self.tasks = np.append(self.tasks, new.task[:fitting].cpu().numpy())
        self._arrivals = np.append(self._arrivals, self._offered + np.arange(fitting))
        self._offered += fitting
        for row in range(fitting, new.size):
            self._offered += 1
            yield row

    def _put(self, slot: int, new: Rollouts, row: int) -> None:
        for column, given in zip(self._store or (), new, strict=True):
            column[slot] = given[row]
        self.tasks[slot], self._arrivals[slot] = int(new.task[row]), self._offered

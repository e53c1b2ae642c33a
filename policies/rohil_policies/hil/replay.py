"""RLPD's two buffers, as two lists of rows in one table of features."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rohil_policies.compute import CPU, sent
from rohil_policies.data.episode import Episode
from rohil_policies.hil.networks import OUTCOME_SIZE
from rohil_policies.hil.recipes import Recipe


@dataclass(frozen=True)
class Batch:
    state: Tensor
    pixels: Tensor
    action: Tensor
    reward: Tensor
    """Discounted, over the steps up to the next observation."""
    gripper_penalty: Tensor
    discount: Tensor
    """Of the next observation's value; zero only at a true end, never at a time-out."""
    next_state: Tensor
    next_pixels: Tensor
    imitate: Tensor
    """Whether the operator steered."""
    outcome: Tensor
    """From here to the pose in which the episode ended."""
    succeeded: Tensor


def n_step_returns(episode: Episode, discount: float, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each step: its return, how many steps that spans, and the discount of what follows.

    A return stops where control changes hands, so that neither is credited with the other's work.
    """
    count = len(episode)
    returns, spans = episode.reward.astype(np.float32), np.ones(count, int)
    for start in range(count):
        for step in range(start + 1, min(start + steps, count)):
            if episode.operator[step] != episode.operator[start] or not episode.valid[step]:
                break
            returns[start] += discount ** spans[start] * episode.reward[step]
            spans[start] += 1
    ended = episode.terminated[np.arange(count) + spans - 1]
    return returns, spans, np.where(ended, 0, discount**spans).astype(np.float32)


class _Column:
    """An array that grows in place, so that a long run never holds two copies."""

    def __init__(self, like: np.ndarray) -> None:
        self._store, self._length = np.empty((0, *like.shape[1:]), like.dtype), 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: slice | np.ndarray | tuple[np.ndarray, ...]) -> np.ndarray:
        return self._store[: self._length][index]

    def extend(self, rows: np.ndarray) -> None:
        end = self._length + len(rows)
        if end > len(self._store):
            self._store.resize((end + end // 8, *self._store.shape[1:]), refcheck=False)
        self._store[self._length : end], self._length = rows, end


class _Field:
    """One column of the table, on the learner's device. It takes and gives rows by NumPy's indices."""

    def __init__(self, like: np.ndarray, device: torch.device) -> None:
        self._host = _Column(like) if device == CPU else None
        self._store, self._length = torch.from_numpy(like[:0].copy()).to(device), 0

    def __len__(self) -> int:
        return self._length

    @property
    def shape(self) -> tuple[int, ...]:
        return (self._length, *self._store.shape[1:])

    def __getitem__(self, index: np.ndarray | tuple[np.ndarray, ...]) -> Tensor:
        if self._host is not None:
            return torch.from_numpy(self._host[index])
        parts = index if isinstance(index, tuple) else (index,)
        return self._store[tuple(sent(part, self._store.device) for part in parts)]

    def extend(self, rows: np.ndarray) -> None:
        start, self._length = self._length, self._length + len(rows)
        if self._host is not None:
            self._host.extend(rows)
            return
        if self._length > len(self._store):
            room = self._store.new_empty((self._length + self._length // 4 - start, *rows.shape[1:]))
            self._store = torch.cat([self._store[:start], room])
        self._store[start : self._length] = torch.tensor(rows, device=self._store.device)


class Replay:
    def __init__(self, recipe: Recipe, rng: np.random.Generator, device: torch.device = CPU) -> None:
        self._recipe, self._rng, self._device = recipe, rng, device
        self._table: dict[str, _Field] = {}
        self._next = _Column(np.empty(0, int))
        self._variants = max(recipe.shifts, 1)
        self.online = _Column(np.empty(0, int))
        """Every step of the policy's episodes, whoever chose it."""
        self.demonstrations = _Column(np.empty(0, int))
        """Every step that the operator chose."""

    def add(self, episode: Episode) -> None:
        """Takes an episode from `Featurizer.encode`."""
        first = len(self._table["state"]) if self._table else 0
        rows, state = first + np.arange(len(episode)), episode.observations["state"]
        returns, spans, discounts = n_step_returns(episode, self._recipe.discount, self._recipe.return_steps)
        steps = {
            "action": episode.action,
            "reward": returns,
            "gripper_penalty": episode.gripper_penalty,
            "discount": discounts,
            # A person at rest is getting ready or handing back, not showing what to do.
            "imitate": episode.operator & episode.action.any(axis=1),
            "outcome": (state[-1] - state[:-1])[:, :OUTCOME_SIZE],
            "succeeded": np.full(len(episode), episode.succeeded),
        }
        padded = {name: np.concatenate([column, column[-1:]]) for name, column in steps.items()}
        for name, column in (episode.observations | padded).items():
            if name not in self._table:
                self._table[name] = _Field(column, self._device)
            self._table[name].extend(column)
        self._next.extend(np.append(rows + spans, rows[-1:] + 1))
        self.demonstrations.extend(rows[episode.valid & episode.operator])
        if not episode.demonstration:
            self.online.extend(rows[episode.valid])

    def sample(self) -> Batch:
        return self._batch(self._rows())

    def _rows(self) -> np.ndarray:
        """Half from each buffer, or all from one while the other is empty."""
        half = self._recipe.batch_size // 2
        buffers = (self.online or self.demonstrations, self.demonstrations or self.online)
        return np.concatenate([buffer[self._rng.integers(len(buffer), size=half)] for buffer in buffers])

    def _batch(self, rows: np.ndarray, variants: np.ndarray | None = None) -> Batch:
        """Without `variants`, each observation takes any of its stored ones."""
        arrays = {name: column[rows] for name, column in self._table.items() if name != "pixels"}
        following = self._next[rows]
        arrays["next_state"] = self._table["state"][following]
        for name, at in (("pixels", rows), ("next_pixels", following)):
            chosen = self._rng.integers(self._variants, size=len(rows)) if variants is None else variants
            arrays[name] = self._table["pixels"][at, chosen]
        return Batch(**arrays)

"""The paper's P, F and T (section 4.1)."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

Table = np.ndarray
"""Scores, with a column for each task: a row from before training, and one from after each turn."""


def performance(table: Table, turns: Sequence[int]) -> float:
    """P: the mean score on the tasks met so far, averaged over the turns. `turns` holds the task of each."""
    return fmean(table[row, sorted(set(turns[:row]))].mean() for row in range(1, len(turns) + 1))


def forgetting(table: Table, turns: Sequence[int], scale: np.ndarray, learned: np.ndarray) -> float | None:
    """F: what a turn takes from the other tasks met so far. A task counts once a turn of its own has `learned` it."""
    losses, known = [], set[int]()
    for row, task in enumerate(turns, 1):
        if others := sorted(known - {task}):
            losses.append(-_changes(table, row, scale)[others].mean())
        known |= {task} if learned[row, task] else set()
    return fmean(losses) if losses else None


def transfer(table: Table, turns: Sequence[int], scale: np.ndarray) -> float | None:
    """T: what a turn gives to the tasks not yet met."""
    ahead = {row: sorted(set(turns) - set(turns[:row])) for row in range(1, len(turns) + 1)}
    gains = [_changes(table, row, scale)[tasks].mean() for row, tasks in ahead.items() if tasks]
    return fmean(gains) if gains else None


def _changes(table: Table, row: int, scale: np.ndarray) -> np.ndarray:
    """A task that only ever scored zero has not changed."""
    return (table[row] - table[row - 1]) / np.where(scale, scale, 1)

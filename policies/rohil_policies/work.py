"""Long work over episodes: on all cores, with progress that can cancel it."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

MAX_THREADS = 8

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]
"""Is told the stage, how much of it is done, and of how much. It cancels the work by raising."""


def tracked(stage: str, items: Iterable[Item], total: int, progress: Progress) -> Iterator[Item]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)


@contextmanager
def threads() -> Iterator[Executor]:
    """The heavy parts of NumPy, OpenCV and torch run outside Python's lock. None outlives the block."""
    gc.collect()  # A discarded renderer aborts the process if another thread happens to free it.
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MAX_THREADS))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)

"""Telling the user how it is going: a live line on a terminal, and plain lines in a log."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

LOG_EVERY_S = 10.0
RECENT_EPISODES = 20

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(label: str, total: int | None, done: int = 0) -> Iterator[Callable[[int, str], None]]:
    """Yields `show(done, detail)`."""
    detail_column = TextColumn("{task.fields[detail]}", markup=False)
    columns = TextColumn(label), BarColumn(16), MofNCompleteColumn(), TimeElapsedColumn(), detail_column
    # Drawing only between episodes keeps a second thread out of the control loop.
    with Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal) as bar:
        line, logged_at = bar.add_task(label, total=total, completed=done, detail=""), -LOG_EVERY_S

        def show(done: int, detail: str = "") -> None:
            nonlocal logged_at
            bar.update(line, completed=done, detail=detail, refresh=True)
            if not console.is_terminal and (time.monotonic() - logged_at > LOG_EVERY_S or done == total):
                logged_at = time.monotonic()
                console.print(f"{label} {done}{f'/{total}' if total else ''} {detail}")

        yield show


class RecentRates:
    """Over the last few episodes."""

    def __init__(self) -> None:
        self._episodes: deque[tuple[bool, float]] = deque(maxlen=RECENT_EPISODES)
        self._updates: deque[tuple[float, int]] = deque(maxlen=RECENT_EPISODES)

    def add(self, unaided_success: bool, operator_share: float, updates: int) -> dict[str, float]:
        self._episodes.append((unaided_success, operator_share))
        self._updates.append((time.monotonic(), updates))
        seconds, done = (last - first for first, last in zip(self._updates[0], self._updates[-1], strict=True))
        success, intervention = map(fmean, zip(*self._episodes, strict=True))
        return {"success": success, "intervention": intervention, "updates_per_s": done / seconds if seconds else 0}


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `show(stage, done, total)`, for work whose stages each start at 0."""
    with ExitStack() as stack:
        bars: list[Callable[[int, str], None]] = []

        def show(stage: str, done: int, total: int) -> None:
            if not done:
                stack.close()
                bars.append(stack.enter_context(progress(stage, total)))
            if done % max(total // 100, 1) == 0 or done == total:
                bars[-1](done, "")

        yield show

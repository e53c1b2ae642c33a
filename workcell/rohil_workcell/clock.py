"""Real time, in control periods."""

import time
from collections.abc import Callable


class WallClock:
    def __init__(self, period_s: float, sleep: Callable[[float], None] = time.sleep) -> None:
        """`sleep` may do work that has to go on while the loop waits."""
        self._period_s, self._sleep = period_s, sleep
        self._deadline = time.monotonic()

    def now(self) -> float:
        return time.time()

    def wait_period(self) -> None:
        now = time.monotonic()
        self._deadline += self._period_s
        if self._deadline < now + self._period_s / 4:  # After a stall, start afresh rather than race to catch up.
            self._deadline = now + self._period_s
        self._sleep(self._deadline - now)

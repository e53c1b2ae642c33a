"""Real time, in control periods."""

import time


class WallClock:
    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._deadline = time.monotonic()

    def now(self) -> float:
        return time.time()

    def wait_period(self) -> None:
        now = time.monotonic()
        self._deadline += self._period_s
        if self._deadline < now:  # After a stall, give the command a full period rather than race to catch up.
            self._deadline = now + self._period_s
        time.sleep(self._deadline - now)

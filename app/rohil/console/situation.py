"""The newest word from each node, and what it adds up to."""

import math
import shutil
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from rohil.console.settings import ConsoleSettings
from rohil_workcell.devices import Cue, Outcome, Role
from rohil_workcell.safety import DISARMED, STOPPED

STALE_S = 1.5
RATE_OVER_S = 10

Value = TypeVar("Value")


class Heard(Generic[Value]):
    """A value that lapses, so that nothing old is shown as if it were live."""

    def __init__(self) -> None:
        self._value: Value | None = None
        self._at = -math.inf

    def set(self, value: Value) -> None:
        self._value, self._at = value, time.monotonic()

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._at

    @property
    def value(self) -> Value | None:
        return self._value if self.age_s < STALE_S else None


@dataclass(frozen=True)
class ArmReading:
    force_n: float
    fault: str


@dataclass(frozen=True, eq=False)
class Picture:
    stamp: float
    color: np.ndarray


@dataclass
class Situation:
    settings: ConsoleSettings
    arm: ArmReading | None = None
    """The last one stands: in stepped time the arm says nothing while the actor works."""
    activity: Heard[tuple[Cue, bool]] = field(default_factory=Heard)
    """The cue, and whether the operator is in control."""
    confidence: Heard[dict[str, float]] = field(default_factory=Heard)
    pictures: dict[str, Picture] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    """Since the launch."""
    updates: int | None = None

    def __post_init__(self) -> None:
        self.heartbeats = {name: Heard[dict[str, float]]() for name in self.settings.nodes}
        self._updates_at: deque[tuple[float, int]] = deque()

    def status(self, steering: bool) -> dict[str, Any]:
        """`steering` is whether a page is."""
        who, text = self._who(steering)
        force = self.arm.force_n if self.arm and math.isfinite(self.arm.force_n) else None
        return {"who": who, "text": text, "force_n": force, "confidence": self.confidence.value}

    def health(self) -> dict[str, Any]:
        nodes = {
            name: {"silent_s": heard.age_s if math.isfinite(heard.age_s) else None, "load": heard.value}
            for name, heard in self.heartbeats.items()
        }
        run = self.settings.run
        free = shutil.disk_usage(run).free if run and run.exists() else None
        return {"nodes": nodes, "free_bytes": free, "updates": self.updates, "updates_per_s": self._update_rate()}

    def _who(self, steering: bool) -> tuple[str, str]:
        fault = self.arm.fault if self.arm else ""
        if fault == STOPPED:
            return "stopped", ""
        if not self.activity.value:
            return ("fault", fault) if fault not in ("", DISARMED) else ("idle", "")
        cue, operator_in_control = self.activity.value
        if fault not in ("", DISARMED) and cue.role != Role.GUIDE:  # An arm is guided under its user stop.
            return "fault", fault if cue.role != Role.WAIT else cue.text
        if cue.role in (Role.WAIT, Role.RESET):
            return cue.role.value, cue.text.replace(STOPPED, "the stop is lifted")
        if cue.role in (Role.SUPERVISE, Role.WATCH) and not operator_in_control:
            return "policy", cue.text
        who = "script" if self.settings.teleop == "scripted" and not steering else "operator"
        return who, cue.text or ("demonstrate the task" if cue.role == Role.DEMONSTRATE else "correcting the policy")

    def _update_rate(self) -> float | None:
        if self.updates is None:
            return None
        now, seen = time.monotonic(), self._updates_at
        seen.append((now, self.updates))
        while now - seen[0][0] > RATE_OVER_S:
            seen.popleft()
        return (self.updates - seen[0][1]) / (now - seen[0][0]) if len(seen) > 1 else None

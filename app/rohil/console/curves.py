"""Whether it is learning: rates over the last episodes, after each one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from rohil.console.settings import ConsoleSettings
from rohil.progress import RECENT_EPISODES
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.review import Review
from rohil_policies.data.run import RunFolder
from rohil_workcell.devices import Outcome
from rohil_workcell.errors import InputError

MAX_POINTS = 200


class History:
    """The run's episodes as they are reviewed, and then those that have been heard of since they were read."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self._path, self._earlier = settings.run, settings.earlier_episodes
        self._reviews: dict[str, bytes] | None = None
        self.stored: list[Outcome] = []

    def refresh(self) -> None:
        """It reads the episodes again only if a review has changed."""
        if not self._path or self._earlier is None:
            return
        with suppress(InputError, OSError):  # The actor names a damaged file, and the controls must work regardless.
            before, self._reviews = self._reviews, RunFolder(self._path).reviews()
            if before != self._reviews:
                run = Run.open(self._path)
                self.stored = [_outcome(path, run.task.period_s) for path in run.folder.recorded()]

    def outcomes(self, heard: Sequence[Outcome]) -> list[Outcome]:
        """`heard` are all since the launch. Of those, a demonstration that failed was not stored."""
        stored, kept = self.stored, [outcome for outcome in heard if outcome.succeeded or not outcome.demonstration]
        return stored + kept[max(len(stored) - (self._earlier or 0), 0) :]


def _outcome(path: Path, period_s: float) -> Outcome:
    episode = Episode.read(path, observations=False, record=False)
    shown, steps = bool(episode.demonstration), len(episode)
    counts = episode.succeeded and not (shown and Review.of(path).excluded)
    return Outcome(shown, counts, steps, int(episode.operator.sum()), steps * period_s)


def curves(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    practice = [outcome for outcome in outcomes if not outcome.demonstration]
    ends = range(len(practice), 0, -(len(practice) // MAX_POINTS + 1))[::-1]
    return {
        "demonstrations": sum(outcome.demonstration and outcome.succeeded for outcome in outcomes),
        "steps": sum(outcome.steps for outcome in practice),
        "window": RECENT_EPISODES,
        "points": [{"episode": end, **_rates(practice[max(end - RECENT_EPISODES, 0) : end])} for end in ends],
    }


def _rates(recent: Sequence[Outcome]) -> dict[str, float | None]:
    """As on the progress line, a success that the operator had a hand in is none."""
    cycles = [outcome.seconds for outcome in recent if outcome.succeeded]
    return {
        "success": fmean(outcome.succeeded and not outcome.operator_steps for outcome in recent),
        "intervention": fmean(outcome.operator_steps / outcome.steps for outcome in recent),
        "seconds": fmean(cycles) if cycles else None,
    }

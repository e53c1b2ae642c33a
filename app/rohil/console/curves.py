"""Whether it is learning: rates over the last episodes, after each one."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from rohil.progress import RECENT_EPISODES
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_workcell.devices import Outcome

MAX_POINTS = 200


def stored_outcomes(path: Path, count: int) -> list[Outcome]:
    """Of the run's first `count` episodes."""
    run = Run.open(path)
    episodes = (Episode.read(file, observations=False, record=False) for file in run.folder.recorded()[:count])
    return [
        Outcome(bool(e.demonstration), e.succeeded, len(e), int(e.operator.sum()), len(e) * run.task.period_s)
        for e in episodes
    ]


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

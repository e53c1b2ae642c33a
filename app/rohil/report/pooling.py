"""Which trials count, and what they come to for each task, method and condition."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from rohil.report.methods import Method, grouped, methods_of
from rohil.report.stored import Condition, Evaluation, StoredRun
from rohil_policies.hil.evaluation import Trial, summarise


class Measured(NamedTuple):
    run: StoredRun
    evaluation: Evaluation


@dataclass(frozen=True)
class Score:
    """Of evaluations under one condition, of runs that differ only in seed."""

    parts: list[Measured]

    @cached_property
    def trials(self) -> list[Trial]:
        return [trial for _, evaluation in self.parts for trial in evaluation.record.trials]

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Those that `rohil eval` prints, of all lights together."""
        return summarise([replace(trial, light=None) for trial in self.trials], self.parts[0].run.run.task.period_s)

    def by_run(self) -> dict[StoredRun, list[Trial]]:
        return {run: Score(parts).trials for run, parts in grouped(self.parts, lambda part: part.run).items()}

    def by_light(self) -> dict[str | None, list[Trial]]:
        return grouped(self.trials, lambda trial: trial.light)


@dataclass(frozen=True, eq=False)
class Pool:
    """One method on one task."""

    task: str
    method: Method
    runs: list[StoredRun]
    scores: dict[Condition, Score]
    uncounted: dict[str, list[Measured]]
    """By reason."""


def pool_runs(runs: Sequence[StoredRun]) -> list[Pool]:
    methods, pools = methods_of([run for run in runs if run.evaluations]), []
    for (task, _), peers in grouped(methods, lambda run: (run.run.task.name, methods[run].label)).items():
        counted, uncounted = _sift(peers)
        under = grouped(counted, lambda part: part.evaluation.condition)
        scores = {condition: Score(under[condition]) for condition in sorted(under)}
        pools.append(Pool(task, methods[peers[0]], peers, scores, uncounted))
    return pools


def by_task(pools: Iterable[Pool]) -> dict[str, list[Pool]]:
    return dict(sorted(grouped(pools, lambda pool: pool.task).items()))


def conditions_of(pools: Iterable[Pool]) -> list[Condition]:
    return sorted({condition for pool in pools for condition in pool.scores})


def _sift(runs: Sequence[StoredRun]) -> tuple[list[Measured], dict[str, list[Measured]]]:
    """Of evaluations that repeat each other, the longest counts, and of those the newest."""
    counted, uncounted = list[Measured](), dict[str, list[Measured]]()
    for index, run in enumerate(runs):
        for evaluation in sorted(run.evaluations, key=lambda each: (len(each.record.trials), each.path), reverse=True):
            part = Measured(run, evaluation)
            reason = _objection(part, runs[:index], counted)
            (uncounted.setdefault(reason, []) if reason else counted).append(part)
    return counted, uncounted


def _objection(part: Measured, earlier_runs: Sequence[StoredRun], counted: Sequence[Measured]) -> str | None:
    run, own = part
    if own.record.checkpoint != run.checkpoint:
        return f"checkpoint {run.checkpoint} stands for the run"
    for peer in earlier_runs:
        twin = Evaluation(peer.run.folder.reports / own.path.name, own.record)
        if peer.seed == run.seed and twin in peer.evaluations:
            return f"a copy of the report in {peer.name}"
    for other_run, other in counted:
        # A seed repeats a simulator's trials. A robot's are new each time.
        repeatable = other_run is run and own.seed is not None and not own.condition.on_robot
        if repeatable and (other.seed, other.condition) == (own.seed, own.condition):
            same = _outcomes(other)[: len(own.record.trials)] == _outcomes(own)
            doubt = "" if same else ", though it went otherwise: was it on another bench or task?"
            return f"the same seed as {other.path.name}{doubt}"
    return None


def _outcomes(evaluation: Evaluation) -> list[tuple[bool, int]]:
    return [(trial.succeeded, trial.steps) for trial in evaluation.record.trials]

"""What the page plots."""

from collections.abc import Iterator, Sequence
from math import nan

from rohil.progress import RecentRates
from rohil.report.methods import differing, grouped, phrases
from rohil.report.plots import Chart, Curve, Panel, Point
from rohil.report.pooling import Pool, Score, by_task, conditions_of
from rohil.report.stored import SOURCE_LIGHT, StoredRun
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import Tally
from rohil_policies.hil.evaluation import Trial

MAX_POINTS, METHODS_PER_CHART = 200, 8
SUCCESS, SECONDS = Panel("success", is_share=True), Panel("seconds to succeed")


def shift_charts(pools: Sequence[Pool]) -> Iterator[Chart]:
    """The paper's figure 5. Shift 0 is the source light."""
    for task, own in by_task(pools).items():
        shifted = (condition for condition in conditions_of(own) if condition.lighting and not condition.elsewhere)
        for lighting, conditions in grouped(shifted, lambda condition: condition.lighting).items():
            curves = [
                _score_curve(
                    pool.method.label,
                    {c.shift: pool.scores[c] for c in (SOURCE_LIGHT, *conditions) if c in pool.scores},
                )
                for pool in own
                if any(condition in pool.scores for condition in conditions)
            ]
            if any(len(curve.x) > 1 for curve in curves):
                for first in range(0, len(curves), METHODS_PER_CHART):
                    caption = f"{task}, lighting {lighting}" + (", continued" if first else "")
                    some = curves[first : first + METHODS_PER_CHART]
                    yield Chart(caption, "shift", [SUCCESS, SECONDS], some, x_is_share=True)


def alpha_charts(pools: Sequence[Pool]) -> Iterator[Chart]:
    """The paper's figure 4. A curve joins variants that differ in nothing but α, which counts only with IRR."""
    for task, own in by_task(pool for pool in pools if pool.method.settings.get("irr")).items():
        alike = grouped(own, lambda pool: frozenset({**pool.method.settings, "retention": None}.items()))
        sweeps, curves = [sweep for sweep in alike.values() if len(sweep) > 1], []
        keys = [key for key in differing([sweep[0].method.settings for sweep in sweeps]) if key != "retention"]
        for sweep in sweeps:
            for condition in conditions_of(sweep):
                scores = {_alpha(pool): pool.scores[condition] for pool in sweep if condition in pool.scores}
                if len(scores) > 1:
                    curves.append(
                        _score_curve(", ".join([*phrases(sweep[0].method.settings, keys), str(condition)]), scores)
                    )
        if curves:
            yield Chart(f"{task}, against α", "α", [SUCCESS, SECONDS], curves, x_is_share=True)


def learning_charts(runs: Sequence[StoredRun]) -> Iterator[Chart]:
    panels = [Panel("unaided success", is_share=True), Panel("intervention rate", is_share=True)]
    # A fine-tuned run holds copies of its source's episodes, which need not be opened.
    taught = (run for run in runs if not run.finetuning or len(run.run.folder.checkpoints()) > 1)
    for task, own in sorted(grouped(taught, lambda run: run.run.task.name).items()):
        if curves := [curve for run in own if (curve := _learning_curve(run.name, run.run)).x]:
            yield Chart(task, "steps", panels, curves)


def drift_charts(runs: Sequence[StoredRun]) -> Iterator[Chart]:
    panels = [Panel("sensitivity to light"), Panel("drift on relit frames"), Panel("drift on recorded frames")]
    for task, own in sorted(grouped(runs, lambda run: run.run.task.name).items()):
        curves = [
            Curve(
                run.name,
                [d.updates for d in drifts],
                [[Point(d.sensitivity), Point(d.relit), Point(d.original)] for d in drifts],
            )
            for run in own
            if run.finetuning and (drifts := run.finetuning.drifts)
        ]
        if curves:
            yield Chart(task, "updates", panels, curves)


def _alpha(pool: Pool) -> float:
    return float(str(pool.method.settings["retention"]))


def _score_curve(label: str, scores: dict[float, Score]) -> Curve:
    figures = [scores[x].figures for x in sorted(scores)]
    points = [[Point(f["success_rate"], *f["success_interval"]), Point(f["mean_seconds"] or nan)] for f in figures]
    return Curve(label, sorted(scores), points)


def _learning_curve(label: str, run: Run) -> Curve:
    """The rates that training showed as it went, over the run's own steps."""
    tally, recent, steps, points = Tally(steps=-run.settings.training.inherited_steps), RecentRates(), [], []
    for path in run.folder.recorded():
        episode = Episode.read(path, observations=False, record=False)
        tally.count(episode)
        if tally.steps > 0 and not episode.demonstration:
            trial = Trial.of(episode)
            rates = recent.add(trial.succeeded, trial.operator_steps / trial.steps, 0)
            steps.append(tally.steps)
            points.append([Point(rates["success"]), Point(rates["intervention"])])
    stride = len(steps) // MAX_POINTS + 1
    kept = slice((len(steps) - 1) % stride, None, stride)
    return Curve(label, steps[kept], points[kept])

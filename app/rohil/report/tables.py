"""The page's tables."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rohil.report.methods import differing, grouped, method_name, setting_name, setting_text
from rohil.report.pooling import Pool, Score, by_task, conditions_of
from rohil.report.stored import SOURCE_LIGHT, StoredRun
from rohil_policies.hil.evaluation import Trial

NOTHING = "\N{EN DASH}"
SCORE_COLUMNS = ["success", "seconds"]


@dataclass(frozen=True)
class Cell:
    text: str
    notes: Sequence[str] = ()
    command: str = ""
    share: float | None = None
    """Of successes, which tints the cell."""


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    scored: Sequence[str] = ()
    """Headings that follow `columns`, each over `SCORE_COLUMNS`."""


def comparison_tables(pools: Sequence[Pool]) -> Iterator[Table]:
    """The paper's table 4, for each condition."""
    for condition in conditions_of(pools):
        tried = [pool for pool in pools if condition in pool.scores]
        tasks, rows = list(by_task(tried)), []
        for label, own in grouped(tried, lambda pool: pool.method.label).items():
            scores = {pool.task: pool.scores[condition] for pool in own}
            rows.append([Cell(label), *(cell for task in tasks for cell in _score_cells(scores.get(task)))])
        yield Table(str(condition), ["method"], rows, tasks)


def ablation_tables(pools: Sequence[Pool]) -> Iterator[Table]:
    """The paper's tables 2 and 3. A shift that only one variant met compares nothing, so it is not repeated here."""
    for task, variants in by_task(pool for pool in pools if pool.runs[0].finetuning).items():
        met = {condition: sum(condition in pool.scores for pool in variants) for condition in conditions_of(variants)}
        if len(variants) < 2:
            continue
        shown = [each for each in met if met[each] > 1 or each == SOURCE_LIGHT or max(met.values()) == 1]
        keys = differing([pool.method.settings for pool in variants])
        rows = [
            [Cell(setting_text(pool.method.settings.get(key))) for key in keys]
            + [cell for condition in shown for cell in _score_cells(pool.scores.get(condition))]
            for pool in variants
        ]
        rows.sort(key=lambda row: [cell.text for cell in row[: len(keys)]])
        yield Table(task, list(map(setting_name, keys)), rows, list(map(str, shown)))


def light_tables(pools: Sequence[Pool]) -> Iterator[Table]:
    for task, own in by_task(pools).items():
        for condition in conditions_of(own):
            trials = {pool: pool.scores[condition].by_light() for pool in own if condition in pool.scores}
            lights = list(dict.fromkeys(light for each in trials.values() for light in each if light))
            if condition.lighting and len(lights) > 1:
                rows = [
                    [Cell(pool.method.label), *(_count_cell(each.get(light, [])) for light in lights)]
                    for pool, each in trials.items()
                ]
                yield Table(f"{task}, {condition}", ["method", *lights], rows)


def drift_tables(runs: Sequence[StoredRun]) -> Iterator[Table]:
    rows = []
    for run in runs:
        if (record := run.finetuning) and record.drifts:
            first, last = record.drifts[0], record.drifts[-1]
            drifts = first.sensitivity, last.sensitivity, last.relit, last.original
            figures = *drifts, record.classifier_precision, record.classifier_recall
            cells = [Cell(NOTHING if figure is None else f"{figure:.3f}") for figure in figures]
            rows.append([Cell(run.name), Cell(str(len(record.held_out))), *cells])
    columns = ["run", "held-out episodes", "sensitivity, before", "sensitivity", "drift, relit", "drift, recorded"]
    if any(row[-1].text != NOTHING for row in rows):
        columns += ["classifier's precision", "classifier's recall"]
    if rows:
        yield Table("", columns, [row[: len(columns)] for row in rows])


def run_tables(runs: Sequence[StoredRun], pools: Sequence[Pool]) -> Iterator[Table]:
    labels, rows = {run: pool.method.label for pool in pools for run in pool.runs}, []
    for run in runs:
        lack, command = next_step(run) or ("", "")
        evaluated = Cell(NOTHING if run.checkpoint is None else str(run.checkpoint), [lack] if lack else [], command)
        rows.append(
            [*map(Cell, (run.name, run.run.task.name, labels.get(run) or method_name(run), run.seed)), evaluated]
        )
    yield Table("", ["run", "task", "method", "seed", "checkpoint evaluated"], rows)
    uncounted = [
        [
            Cell(run.name, [evaluation.path.name]),
            Cell(str(evaluation.record.checkpoint)),
            Cell(str(evaluation.condition)),
            Cell(count(evaluation.record.trials)),
            Cell(reason),
        ]
        for pool in pools
        for reason, parts in pool.uncounted.items()
        for run, evaluation in parts
    ]
    if uncounted:
        yield Table("evaluations that are not counted", ["run", "checkpoint", "where", "successes", "why"], uncounted)


def next_step(stored: StoredRun) -> tuple[str, str] | None:
    """What keeps the run's latest policy out of the tables, and the command that puts it right."""
    run, path = stored.run, shlex.quote(str(stored.run.path))
    saved, real = run.folder.checkpoints(), run.settings.robot == "real"
    on_robot = f"run:={path} robot:=real robot_ip:=ADDRESS bench:=FILE"
    if not saved and not stored.evaluations:
        return "no checkpoint yet", f"rohil hil {on_robot}" if real else f"rohil train --run {path}"
    command = f"rohil hil mode:=eval {on_robot}" if real else f"rohil eval {path}"
    if stored.checkpoint is None:
        return "no evaluation yet", command
    if saved and int(saved[-1].stem) > stored.checkpoint:
        return f"no evaluation of checkpoint {int(saved[-1].stem)} yet", command
    return None


def count(trials: Sequence[Trial]) -> str:
    return f"{sum(trial.succeeded for trial in trials)}/{len(trials)}"


def _count_cell(trials: Sequence[Trial]) -> Cell:
    return Cell(count(trials), share=sum(t.succeeded for t in trials) / len(trials)) if trials else Cell(NOTHING)


def _score_cells(score: Score | None) -> list[Cell]:
    if not score:
        return [Cell(NOTHING), Cell(NOTHING)]
    rate, (low, high), seconds = (score.figures[key] for key in ("success_rate", "success_interval", "mean_seconds"))
    notes = [f"[{low:.2f}, {high:.2f}] {count(score.trials)}"]
    if len(runs := score.by_run()) > 1:
        by_seed = sorted(runs.items(), key=lambda item: (len(item[0].seed), item[0].seed))
        notes += [f"seed {run.seed}: {_count_cell(own).share:.2f} of {len(own)}" for run, own in by_seed]
    return [Cell(f"{rate:.2f}", notes, share=rate), Cell(NOTHING if seconds is None else f"{seconds:.2f}")]

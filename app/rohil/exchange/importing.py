"""From another tool's dataset to an ordinary run folder."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from rohil.arguments import Arguments
from rohil.exchange import lerobot_layout as layout
from rohil.exchange.checking import Survey, blaming
from rohil.exchange.conversion import MAX_STEPS, overshoot, shortened
from rohil.exchange.hil_serl import read_demonstrations
from rohil.exchange.lerobot_episodes import exported_episodes, foreign_episodes
from rohil.exchange.lerobot_reader import Dataset
from rohil.exchange.mapping import HilSerlMapping, LeRobotMapping
from rohil.plan import recipe_for
from rohil.progress import progress
from rohil.runs import Run, RunSettings, check_fits
from rohil.staging import staged
from rohil_policies.data.episode import Episode
from rohil_policies.hil.recipes import Training
from rohil_workcell.bench import load_bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_yaml, write_yaml
from rohil_workcell.task import load_task

MAX_SHORTENED_SHARE = 0.05


def import_run(path: Path, out: Path, arguments: Arguments, mapping: Path | None = None) -> dict[str, object]:
    """Of `arguments`, the task, bench and robot count."""
    is_lerobot = (path / layout.INFO).is_file()
    pickles = [path] if path.is_file() else sorted(path.glob("*.pkl"))
    if not (is_lerobot or pickles):
        raise InputError(f"{path}: neither a LeRobot dataset, which has {layout.INFO}, nor HIL-SERL's .pkl files")
    exported = Run.open(path / layout.SIDE_FOLDER) if Run.exists(path / layout.SIDE_FOLDER) else None
    run = _describe(path, out, arguments, exported)
    if exported:
        if mapping:
            raise InputError(f"{path}: rohil exported it, so it takes no --mapping")
        episodes = exported_episodes(Dataset(path), run.task)
    elif is_lerobot:
        columns = read_yaml(mapping, LeRobotMapping) if mapping else LeRobotMapping()
        episodes = foreign_episodes(Dataset(path), run.task, run.bench.task_frame.pose, columns)
    else:
        experiment = read_yaml(mapping, HilSerlMapping) if mapping else HilSerlMapping()
        episodes = chain.from_iterable(read_demonstrations(file, run.task, experiment) for file in pickles)
    with staged(out) as draft:
        summary = _store(replace(run, path=draft), episodes, path, foreign=exported is None)
    return {"run": str(out)} | summary


def _describe(path: Path, out: Path, arguments: Arguments, exported: Run | None) -> Run:
    if not (exported or arguments.task):
        raise InputError(f"{path}: it has no safety limits, scales or camera views; name a task with --task")
    if not exported and arguments.robot == "real" and not arguments.bench:
        raise InputError("bench is missing; a real robot needs its task frame and camera serials")
    task = exported.task if exported and not arguments.task else load_task(str(arguments.task))
    bench = exported.bench if exported and not arguments.bench else load_bench(arguments.bench)
    if not exported:
        training = Training(seed=0, recipe=recipe_for(task, "default"))
        return Run(out, RunSettings(robot=arguments.robot, recipe="default", training=training), task, bench)
    check_fits(task, exported.task, path)
    robot = arguments.model_dump(include={"robot"}, exclude_unset=True)
    return Run(out, exported.settings.model_copy(update=robot), task, bench)


def _store(run: Run, episodes: Iterator[Episode], source: Path, *, foreign: bool) -> dict[str, object]:
    run.create()
    folder, survey, overshoots = run.folder, Survey(run.task), []
    with progress("episodes", None) as show:
        for episode in episodes:
            with blaming(f"{source}: episode {survey.episodes}"):
                if foreign:
                    overshoots.append(overshoot(episode.action))
                    episode = shortened(episode)
                survey.add(episode)
            if survey.steps > MAX_STEPS:
                raise InputError(f"{source}: more than the limit of {MAX_STEPS:,} steps")
            folder.add(episode)
            show(survey.episodes, "")
    if not survey.episodes:
        raise InputError(f"{source}: no episodes")
    with blaming(source):
        cut = _check_actions(survey, np.concatenate(overshoots)) if foreign else 0
    # Training neither counts the imported steps as its own, nor asks for more demonstrations than came.
    training = run.settings.training.model_copy(update={"inherited_steps": folder.tally().steps})
    write_yaml(run.path / "run.yaml", run.settings.model_copy(update={"training": training}))
    if 0 < survey.demonstrations < run.task.demonstrations:
        write_yaml(run.path / "task.yaml", run.task.model_copy(update={"demonstrations": survey.demonstrations}))
    return survey.summary() | {"shortened_steps": cut}


def _check_actions(survey: Survey, overshoots: np.ndarray) -> int:
    """Returns how many steps were shortened."""
    too_long = (overshoots > 1.001).any(axis=1)
    if too_long.mean() > MAX_SHORTENED_SHARE:
        metres, radians = overshoots.max(axis=0) * survey.task.action_scale.units[::3]
        raise InputError(
            f"{too_long.mean():.0%} of its steps exceed the action_scale of task {survey.task.name}, which would need "
            f"translation_m {metres:.3g} and rotation_deg {np.degrees(radians):.3g}; check --mapping, or raise them"
        )
    for contradiction in survey.contradictions():
        raise InputError(f"{contradiction}; check the axes, order and units in --mapping")
    return int(too_long.sum())

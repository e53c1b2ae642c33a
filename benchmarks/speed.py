"""Learner, actor and memory. Example: python benchmarks/speed.py runs/benchmarks/sighted-1"""

import os
import shutil
import tempfile
import time
from itertools import cycle
from pathlib import Path

from rohil import ONE_THREAD

os.environ.update(ONE_THREAD)

import numpy as np
import typer
from harness import percentiles_ms, report, rohil

from rohil.runs import Run
from rohil.session import layout_of
from rohil_policies.data.episode import Episode
from rohil_policies.hil.features import Featurizer
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import RECIPES
from rohil_policies.hil.replay import Replay
from rohil_policies.hil.restart import restart_learner
from rohil_policies.hil.sac import Sac


def updates_per_second(run: Run, name: str, seconds: float = 2) -> list[float]:
    recipe, layout = RECIPES[name], layout_of(run.task)
    episodes = [Episode.read(path) for path in run.folder.episodes()[:20]]
    featurizer, replay = Featurizer.fit(recipe, layout, episodes), Replay(recipe, np.random.default_rng(0))
    for episode in episodes:
        replay.add(featurizer.encode(episode))
    sac, rates = Sac(recipe, layout), []
    for _ in range(5):
        started, before = time.perf_counter(), sac.updates
        while time.perf_counter() - started < seconds:
            sac.update(replay.sample())
        rates.append(round((sac.updates - before) / (time.perf_counter() - started), 1))
    return rates


def frame_to_action(run: Run) -> dict[str, float]:
    policy = Policy.from_checkpoint(run.folder.checkpoint(), run.settings.training.recipe, layout_of(run.task))
    seconds = []
    for episode in map(Episode.read, run.folder.episodes()[:60]):
        for step in range(len(episode)):
            started = time.perf_counter()
            policy.act(policy.see({name: array[step] for name, array in episode.observations.items()}), explore=True)
            seconds.append(time.perf_counter() - started)
    return {"frames": len(seconds), **percentiles_ms(seconds)}


def grown(run: Run, path: Path, steps: int) -> tuple[Run, int]:
    """A copy whose online episodes, and their cached features, repeat until it has `steps`."""
    copy = Run.open(shutil.copytree(run.path, path))
    (cache,), stored, total = copy.folder.cache.iterdir(), copy.folder.episodes(), copy.folder.tally().steps
    for number, source in enumerate(cycle(stored[run.task.demonstrations :]), len(stored)):
        if total >= steps:
            break
        for folder in (source.parent, cache):
            (folder / source.with_stem(f"{number:06d}").name).hardlink_to(folder / source.name)
        total += len(Episode.read(source, observations=False, record=False))
    restart_learner(copy.folder, copy.folder.checkpoint(), copy.settings.training.recipe.updates_by(total))
    return copy, total


def main(path: Path) -> None:
    run = Run.open(path)
    for name in ("default", "hil-serl"):
        report("updates_per_second", recipe=name, rates=updates_per_second(run, name))
    report("frame_to_action", **frame_to_action(run))
    with tempfile.TemporaryDirectory() as scratch:
        long, steps = grown(run, Path(scratch, "long"), 100_000)
        report("long_run_resumed", **rohil("train", "--run", long.path, "--steps", steps + 1))
        report("long_run", **rohil("train", "--run", long.path, "--steps", steps + 300))
        report("long_run_over_ros", **rohil("hil", f"run:={long.path}", f"steps:={steps + 600}", "episodes:=1"))


if __name__ == "__main__":
    typer.run(main)

"""Teaching and evaluating."""

import time
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from statistics import fmean

import gymnasium as gym

from rohil.gym_runs.env import opened
from rohil.gym_runs.settings import SETTINGS_FILE, GymOptions, GymRun, settings_for
from rohil.progress import console, progress
from rohil.session import Result, teach
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.evaluation import Trial, summarise, trials
from rohil_policies.hil.learner import Learner
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_yaml, write_yaml

RANDOM_STEPS, PERIOD_S = 200, 0.1


def train(path: Path, options: GymOptions) -> Result:
    started, device, settings = time.monotonic(), choose_device(options.device), settings_for(path, options)
    training, folder = settings.training, RunFolder(path)
    with opened(settings, options.python) as (env, layout):
        if not (training.recipe.method == "sac" or options.demonstrations or folder.recorded()):
            raise InputError(f"recipe {settings.recipe} learns from demonstrations; ask for some with --demonstrations")
        write_yaml(path / SETTINGS_FILE, settings)
        console.print(f"run: {path}")
        with folder.locked("actor"), folder.locked("learner"):
            if not options.demonstrations:
                _play_at_random(env, folder, training.seed)
            actor = Actor(env, folder, training, layout, device=device)
            with progress("demonstrations", options.demonstrations, actor.tally.demonstrations) as show:
                actor.demonstrate(options.demonstrations, lambda _: show(actor.tally.demonstrations, ""))
            learner = Learner(folder, training, layout, device)
            try:
                updates = teach(folder, actor, learner, options.steps * training.recipe.online, True, PERIOD_S)
            finally:
                learner.save()
    return {
        "run": str(path),
        **asdict(actor.tally),
        "updates": updates,
        "seconds": round(time.monotonic() - started, 1),
    }


def evaluate(path: Path, episodes: int, seed: int, checkpoint: int | None, python: str | None) -> Result:
    settings, file = read_yaml(path / SETTINGS_FILE, GymRun), RunFolder(path).checkpoint(checkpoint)
    results, returns = [], []
    with opened(settings, python) as (env, layout), progress("trials", episodes) as show:
        for episode in islice(
            trials(env, Policy.from_checkpoint(file, settings.training.recipe, layout), seed), episodes
        ):
            results.append(Trial.of(episode))
            returns.append(float(episode.reward.sum()))
            show(len(results), "")
    return summarise(results, PERIOD_S) | {"mean_return": fmean(returns), "checkpoint": int(file.stem)}


def _play_at_random(env: gym.Env, folder: RunFolder, seed: int) -> None:
    """With no demonstrations, the features are fitted to these steps, and the first updates learn from them."""
    env.action_space.seed(seed)
    while not (tally := folder.tally()).demonstrations and tally.steps < RANDOM_STEPS:
        starts = episode_seed("random", seed, tally.steps)
        if episode := rollout(
            env, lambda _: env.action_space.sample(), "supervise", starts, RANDOM_STEPS - tally.steps
        ):
            folder.add(episode)

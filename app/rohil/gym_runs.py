"""`--task gym:ID`: teaching and evaluating in anyone's Gymnasium environment, here or under another interpreter."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

import gymnasium as gym
import numpy as np
from pydantic import Field

from rohil.progress import console, progress
from rohil.runs import check_unused
from rohil.session import Result, teach
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.evaluation import Trial, summarise, trials
from rohil_policies.hil.features import Layout
from rohil_policies.hil.learner import Learner
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_sim.worker import Worker
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Section, WholeNumber, read_yaml, unknown, write_yaml
from rohil_worker.environment import Served

PREFIX, SETTINGS_FILE = "gym:", "gym.yaml"
STEPS, RANDOM_STEPS, PERIOD_S = 3000, 200, 0.1


class GymRun(Section):
    """The interpreter is not kept: a run may come from someone else."""

    version: Annotated[Literal[1], WholeNumber] = 1
    env: str
    gripper: bool
    blind: bool
    recipe: str
    training: Training


class GymOptions(Section):
    task: str | None = None
    seed: int | None = Field(None, ge=0, lt=2**32)
    recipe: Annotated[str, AnyCase] | None = None
    steps: int = Field(STEPS, ge=0, le=10_000_000)
    demonstrations: int = Field(0, ge=0, le=10_000)
    gripper: bool = False
    blind: bool = False
    python: str | None = None
    device: str | None = None


def is_gym(task: str | None, run: Path | None) -> bool:
    return (task or "").lower().startswith(PREFIX) or bool(run and (run / SETTINGS_FILE).is_file())


class GymTask(gym.Env):
    def __init__(self, env: str, python: str | None, blind: bool) -> None:
        self._env, self._blind = env, blind
        self._served: Served | None = None
        self._worker = python and Worker(python, "rohil_worker.environment", "a Python that has gymnasium")
        self._call("open", env=env)
        shapes = self._call("shapes")
        spaces = {name: gym.spaces.Box(-np.inf, np.inf, shape) for name, shape in shapes["observation"].items()}
        self.observation_space, self.action_space = (
            gym.spaces.Dict(self._seen(spaces)),
            gym.spaces.Box(-1, 1, shapes["action"]),
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Arrays, dict]:
        return self._seen(self._call("reset", seed=seed, options=options)), {}

    def step(self, action: np.ndarray) -> Any:
        observation, *rest = self._call("step", action=action)
        return self._seen(observation), *rest

    def close(self) -> None:
        if served := self._worker or self._served:
            served.close()

    def _seen(self, parts: dict) -> dict:
        return {"state": parts["state"]} if self._blind else parts

    def _call(self, method: str, **arguments: Any) -> Any:
        if self._worker:
            return self._worker.call(method, **arguments)
        if method != "open":
            return getattr(self._served, method)(**arguments)
        try:
            self._served = Served(**arguments)
        except (gym.error.Error, ImportError, ValueError) as error:
            raise InputError(
                f"{PREFIX}{self._env[:100]}: {error}; if it has a Python of its own, name that with --python"
            ) from None
        return None


def train(path: Path, options: GymOptions) -> Result:
    started, device, settings = time.monotonic(), choose_device(options.device), _settings(path, options)
    training, folder = settings.training, RunFolder(path)
    with _opened(settings, options.python) as (env, layout):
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
    with _opened(settings, python) as (env, layout), progress("trials", episodes) as show:
        for episode in islice(
            trials(env, Policy.from_checkpoint(file, settings.training.recipe, layout), seed), episodes
        ):
            results.append(Trial.of(episode))
            returns.append(float(episode.reward.sum()))
            show(len(results), "")
    return summarise(results, PERIOD_S) | {"mean_return": fmean(returns), "checkpoint": int(file.stem)}


@contextmanager
def _opened(settings: GymRun, python: str | None) -> Iterator[tuple[GymTask, Layout]]:
    with GymTask(settings.env, python, settings.blind) as env:
        spaces: Any = env.observation_space, env.action_space
        if settings.gripper and spaces[1].shape == (1,):
            raise InputError(f"{PREFIX}{settings.env} has one action, so it cannot have a --gripper besides")
        yield env, Layout.of(*spaces, gripper=settings.gripper)


def _settings(path: Path, options: GymOptions) -> GymRun:
    if options.task and not is_gym(options.task, None):
        raise InputError(f"{path}: made with a {PREFIX} task, not {options.task}")
    given = {"env": options.task and options.task[len(PREFIX) :], "recipe": options.recipe, "seed": options.seed}
    given |= {"gripper": options.gripper or None, "blind": options.blind or None}
    if (path / SETTINGS_FILE).is_file():
        stored = read_yaml(path / SETTINGS_FILE, GymRun)
        for key, value in (stored.model_dump() | {"seed": stored.training.seed}).items():
            if given.get(key) not in (None, value):
                raise InputError(f"{path}: made with {key} {value}, not {given[key]}")
        return stored
    check_unused(path, "Gymnasium run")
    if (name := options.recipe or "default") not in RECIPES:
        raise InputError(unknown("recipe", name, RECIPES))
    # Nothing says that its state starts with the tool's pose, which the outcome head would predict.
    training = Training(seed=options.seed or 0, recipe=RECIPES[name].model_copy(update={"outcome_weight": 0}))
    return GymRun(env=str(given["env"]), gripper=options.gripper, blind=options.blind, recipe=name, training=training)


def _play_at_random(env: gym.Env, folder: RunFolder, seed: int) -> None:
    """With no demonstrations, the features are fitted to these steps, and the first updates learn from them."""
    env.action_space.seed(seed)
    while not (tally := folder.tally()).demonstrations and tally.steps < RANDOM_STEPS:
        starts = episode_seed("random", seed, tally.steps)
        if episode := rollout(
            env, lambda _: env.action_space.sample(), "supervise", starts, RANDOM_STEPS - tally.steps
        ):
            folder.add(episode)

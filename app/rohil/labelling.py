"""`rohil classifier`: collecting labelled episodes, and training on them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from rohil.devices import open_workcell
from rohil.plan import CLASSIFIER_FILE, Setup
from rohil.progress import progress
from rohil.runs import Run, check_fits, check_unused
from rohil.session import Result, layout_of
from rohil_policies.classifier import train_classifier
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_workcell.devices import Role
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_yaml, write_yaml
from rohil_workcell.task import Reward, Task

LINGER_S = 1.0


class Linger(gym.Wrapper):
    """Goes on for a moment after a success, so that one press labels many frames."""

    def __init__(self, env: WorkcellEnv) -> None:
        super().__init__(env)
        self._steps, self._since_success = round(LINGER_S * env.task.control_hz), 0

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self._since_success = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not (reward or self._since_success):
            return observation, reward, terminated, truncated, info
        self._since_success += 1
        info["discard"] |= terminated and not reward  # They took the success back.
        return observation, 1.0, self._since_success > self._steps or info["discard"] or not info["valid"], False, info


def collect(setup: Setup, path: Path, episodes: int) -> Result:
    """Successes and failures in turn, until `path` holds `episodes`."""
    if setup.teleop == "none":
        raise InputError("teleop is none, but labels come from the operator")
    folder, task = RunFolder(path), setup.task.model_copy(update={"reward": Reward(source="button")})
    if (path / "task.yaml").is_file():
        check_fits(task, read_yaml(path / "task.yaml", Task), path)
    else:
        check_unused(path, "classifier")
        write_yaml(path / "task.yaml", task)
    stored = len(folder.episodes())
    seed: int | None = episode_seed("label", setup.seed, stored)
    with folder.locked("actor"), open_workcell(setup) as (cell, _), progress("episodes", episodes, stored) as show:
        env = Linger(WorkcellEnv(task, cell))
        idle = np.zeros(env.action_space.shape or ())
        while stored < episodes:
            episode, seed = rollout(env, lambda _: idle, (Role.SHOW_SUCCESS, Role.SHOW_FAILURE)[stored % 2], seed), None
            if episode:
                folder.add(episode)
                show(stored := stored + 1, "")
    return {"episodes": stored}


def train(path: Path, corrected_runs: list[Path], seed: int) -> Result:
    if not (path / "task.yaml").is_file():
        raise InputError(f"{path}: nothing collected there; run `rohil classifier collect` first")
    task, corrections = read_yaml(path / "task.yaml", Task), list[Path]()
    for run in map(Run.open, corrected_runs):
        check_fits(run.task, task, path)
        corrections += [episode for episode in run.folder.episodes() if was_judged_by_hand(episode)]
    classifier, report = train_classifier(RunFolder(path).episodes(), corrections, layout_of(task), seed)
    classifier.write(path / CLASSIFIER_FILE)
    return asdict(report) | {"corrections": len(corrections)}


def was_judged_by_hand(path: Path) -> bool:
    episode = Episode.read(path, observations=False)
    pressed = episode.record.get("success_button")  # Imported episodes have no buttons.
    return bool(pressed is not None and episode.terminated[-1] and (not episode.succeeded or pressed.any()))

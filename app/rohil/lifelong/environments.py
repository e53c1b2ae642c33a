"""A task's environments: assembly benches, MiniHack, Atari, or any other of Gymnasium's."""

import re
import warnings
from importlib import import_module
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

from rohil.lifelong.sequence import SequenceTask
from rohil.skills.practice import NOISY_SHARE
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.jobs import Job, job_named
from rohil_workcell.errors import InputError

ASSEMBLY = "assembly/"
MAX_EPISODE_STEPS = 30_000
STEP_PENALTY = -0.001
"""CORA's, for a MiniHack step that takes no game time."""


def job_of(task: SequenceTask, env: str) -> Job | None:
    if not env.lower().startswith(ASSEMBLY):
        if task.kit:
            raise InputError(f"task {task.name}: only an assembly job has a kit")
        return None
    try:
        return job_named(env[len(ASSEMBLY) :], task.kit)
    except InputError as error:
        raise InputError(f"task {task.name}: {error}") from None


def open_envs(task: SequenceTask, env: str, count: int, simulator: Simulator = MUJOCO) -> gym.vector.VectorEnv:
    if job := job_of(task, env):
        return AssemblyBatch(job, count, NOISY_SHARE, simulator=simulator)
    if not simulator.is_native:
        raise InputError(f"task {task.name}: sim and python are for assembly jobs, and it is none")
    make = _minihack if env.startswith("MiniHack-") else _atari if re.search(r"^ALE/|NoFrameskip-", env) else _plain
    try:
        return gym.vector.SyncVectorEnv(
            [lambda: wrappers.TimeLimit(make(env), MAX_EPISODE_STEPS)] * count,
            autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
        )
    except (gym.error.Error, ImportError, ValueError) as error:
        raise InputError(f"task {task.name}: cannot make {env[:100]!r}: {error}") from None


def _plain(env: str) -> gym.Env:
    """A picture gets its channels first, and whatever is neither that nor a grid of symbols is flattened."""
    made = gym.make(env)
    space = made.observation_space
    if not isinstance(space, gym.spaces.Box) or not np.issubdtype(space.dtype, np.integer):
        return wrappers.FlattenObservation(made) if space.is_np_flattenable else made
    if len(space.shape) == 3 and space.dtype == np.uint8 and space.shape[2] < space.shape[0]:
        turned = gym.spaces.Box(0, 255, (space.shape[2], *space.shape[:2]), np.uint8)
        return wrappers.TransformObservation(made, lambda picture: picture.transpose(2, 0, 1), turned)
    return made


def _atari(env: str) -> gym.Env:
    _need("ale_py", "atari").ALEInterface.setLoggerMode(_need("ale_py", "atari").LoggerMode.Error)
    game = gym.make(env, frameskip=1, full_action_space=True)  # So that an action means the same in every game.
    return wrappers.FrameStackObservation(wrappers.AtariPreprocessing(game), 4)


def _minihack(env: str) -> gym.Env:
    with warnings.catch_warnings(action="ignore"):
        _need("minihack", "minihack")
    return _Glyphs(gym.make(env, observation_keys=("glyphs_crop",), penalty_step=STEP_PENALTY))


class _Glyphs(gym.Wrapper):
    """The 9 × 9 cells around the agent. NetHack takes its seeds apart from `reset`, anew for each episode."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.observation_space, self._game = env.observation_space["glyphs_crop"], env.unwrapped
        self._seeds = np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        self._seeds = self._seeds if seed is None else np.random.default_rng(seed)
        self._game.seed(*self._seeds.integers(2**31, size=2).tolist(), reseed=False)
        return self.env.reset()[0]["glyphs_crop"].copy(), {}

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        return observation["glyphs_crop"].copy(), reward, terminated, truncated, {}


def _need(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error.name} is not installed; install rohil with its `{extra}` extra") from None

"""A stored skill's action for one observation."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from rohil.policy import load_policy
from rohil.runs import Run
from rohil_policies.skills.card import Skill
from rohil_policies.skills.column import Column
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import load_network
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.env import STATE_SIZE
from rohil_workcell.errors import InputError

MAX_LOADED = 32
MAX_MAGNITUDE = 1e6

Answer = Callable[[np.ndarray, Sequence[np.ndarray], bool], np.ndarray]


class Actions:
    def __init__(self, space: SkillSpace) -> None:
        self._space, self._loaded = space, lru_cache(MAX_LOADED)(self._load)

    def __call__(
        self, name: str, observation: np.ndarray, views: Sequence[np.ndarray] = (), first: bool = False
    ) -> np.ndarray:
        """`views` are a taught skill's, by the order of its cameras' names. `first` starts an episode."""
        skill = self._space.get(name)
        if not (abs(observation) < MAX_MAGNITUDE).all():
            raise InputError(f"the observation must be finite, and below {MAX_MAGNITUDE:g}")
        return self._loaded(skill)(observation, views, first)

    def _load(self, skill: Skill) -> Answer:
        return (_taught if skill.model == "taught" else _network)(self._space.folder_of(skill))


def stored_network(job: Job, folder: Path) -> Column:
    network = load_network(folder)
    if (network.observation_size, network.action_size) != job.observation_space.shape + job.action_space.shape:
        raise InputError(f"{folder}: the skill's network does not fit its steps; remove the skill")
    return network


def _network(folder: Path) -> Answer:
    network = load_network(folder)

    def answer(observation: np.ndarray, views: Sequence[np.ndarray], _first: bool) -> np.ndarray:
        _check(observation, network.observation_size, views, {})
        return network.act(observation)

    return answer


def _taught(folder: Path) -> Answer:
    policy, cameras = load_policy(folder), Run.open(folder).task.cameras
    shapes = {name: (cameras[name].size, cameras[name].size, 3) for name in sorted(cameras)}

    def answer(observation: np.ndarray, views: Sequence[np.ndarray], first: bool) -> np.ndarray:
        _check(observation, STATE_SIZE, views, shapes)
        if first:
            policy.reset()
        return policy({"state": observation, **dict(zip(shapes, views, strict=True))})

    return answer


def _check(
    observation: np.ndarray, size: int, views: Sequence[np.ndarray], shapes: dict[str, tuple[int, int, int]]
) -> None:
    if observation.shape != (size,):
        raise InputError(f"the observation has {observation.size} numbers, and the skill takes {size}")
    if [view.shape for view in views] != list(shapes.values()):
        wanted = ", ".join(f"{name} ({side} × {side})" for name, (side, *_) in shapes.items())
        raise InputError(f"the views do not fit the skill, which takes {wanted or 'none'}")

"""Whether episodes are whole, fit their task, and hold actions that explain the arm's motion."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from rohil_policies.data.episode import Episode
from rohil_workcell.env import POSE, STATE_BOUND, WRENCH, action_space, observation_space
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose
from rohil_workcell.task import Task

AXES = ("along x", "along y", "along z", "about x", "about y", "about z")
MIN_AGREEMENT = 0.3
MIN_COMMAND = 0.05
"""Less is a hand's tremor, which a real arm's friction swallows."""
MIN_EVIDENCE = 0.2
"""Of action × motion, both in units of the action scale. An axis with less was hardly used."""
GAIN_RANGE = (0.02, 3.0)
"""Motion over command. An arm under impedance, or in contact, does only part of a step."""
RECORD_SHAPES = {"intrinsics": (3, 3), "pose": (4, 4), "tool_pose": (4, 4), "time": (), "clock": ()}


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Say where an error arose. NumPy, SciPy, Arrow and FFmpeg refuse malformed content with ValueError."""
    try:
        yield
    except (InputError, ValueError) as error:
        raise InputError(f"{where}: {str(error)[:600]}") from None


def check_episode(episode: Episode, task: Task) -> None:
    steps = episode.reward.size
    if not steps:
        raise InputError("it has no steps")
    expected: dict[str, tuple[tuple[int, ...], object]] = {"demonstration": ((), bool)}
    expected |= dict.fromkeys(("action", "policy_action"), ((steps, *action_space(task).shape), np.float32))
    expected |= dict.fromkeys(("reward", "gripper_penalty"), ((steps,), np.float32))
    expected |= dict.fromkeys(("operator", "valid", "terminated", "truncated"), ((steps,), bool))
    for name, space in observation_space(task).items():
        expected[f"observations/{name}"] = ((steps + 1, *(space.shape or ())), space.dtype)
    arrays = episode.to_arrays()
    for name, (shape, dtype) in expected.items():
        if name not in arrays:
            raise InputError(f"it has no {name}, which task {task.name} needs")
        array = arrays[name]
        if (array.shape, array.dtype) != (shape, dtype):
            raise InputError(f"{name} is {array.dtype} of shape {array.shape}; task {task.name} needs {shape}")
        # A policy may ask for NaN, which the arm refuses and nobody learns from.
        if array.dtype == np.float32 and name != "policy_action" and not (abs(array) <= STATE_BOUND).all():
            raise InputError(f"{name} is not finite, or beyond ±{STATE_BOUND:g}")
    for name, array in episode.record.items():
        camera, _, kind = name.rpartition(".")
        shapes = RECORD_SHAPES | ({"depth": (task.cameras[camera].size,) * 2} if camera in task.cameras else {})
        if array.shape != (steps + 1, *shapes.get(kind, array.shape[1:])):
            raise InputError(f"record/{name} has shape {array.shape}, which does not fit its {steps} steps")
    if abs(episode.action).max() > 1:
        raise InputError("an action is beyond ±1")
    if np.flatnonzero(episode.terminated | episode.truncated).tolist() != [steps - 1]:
        raise InputError("it must end at its last step, and only there")


@dataclass
class Survey:
    """Totals over checked episodes."""

    task: Task
    episodes: int = 0
    steps: int = 0
    demonstrations: int = 0
    successes: int = 0
    operator_steps: int = 0
    with_depth: int = 0
    _felt: bool = False
    _commands: list[np.ndarray] = field(default_factory=list)
    _motions: list[np.ndarray] = field(default_factory=list)

    def add(self, episode: Episode) -> None:
        check_episode(episode, self.task)
        self.episodes += 1
        self.steps += len(episode)
        self.demonstrations += bool(episode.demonstration)
        self.successes += episode.succeeded
        self.operator_steps += int(episode.operator.sum())
        self.with_depth += any(name.endswith(".depth") for name in episode.record)
        state = episode.observations["state"]
        self._felt |= bool(state[:, WRENCH].any())
        tips = map(Pose.from_vector, state[:, POSE])
        motion = np.array([(before.inverse() @ after).vector for before, after in pairwise(tips)])
        self._motions.append(motion[episode.valid] / self.task.action_scale.units)
        self._commands.append(episode.action[episode.valid, :6])

    def contradictions(self) -> list[str]:
        """Signs of wrong axes, signs or units: the arm should mostly go where it was told, and about as far."""
        if not self.episodes:
            return []
        commands, motions = np.concatenate(self._commands), np.concatenate(self._motions)
        products = commands * motions * (abs(commands) > MIN_COMMAND)
        along, evidence = products.sum(axis=0), abs(products).sum(axis=0)
        wrong = (evidence > MIN_EVIDENCE) & (along < MIN_AGREEMENT * evidence)
        if wrong.any():
            return [f"the tool does not move as the actions say {', '.join(np.compress(wrong, AXES))}"]
        told = np.linalg.norm(commands[:, :3], axis=1).sum()
        gain = np.linalg.norm(motions[:, :3], axis=1).sum() / max(told, 1e-9)
        if told and not GAIN_RANGE[0] < gain < GAIN_RANGE[1]:
            return [f"the tool moves {gain:.2g} times as far as the actions say"]
        return []

    def summary(self) -> dict[str, object]:
        warnings = self.contradictions()
        if self.episodes and not self.demonstrations:
            warnings.append("no episode is a demonstration: a success in which a person chose every action")
        if self.episodes and not self._felt:
            warnings.append("no forces were recorded; a policy that meets them needs practice under supervision")
        counts = ("episodes", "steps", "demonstrations", "successes", "operator_steps", "with_depth")
        return {name: getattr(self, name) for name in counts} | {"warnings": warnings}

"""A job is a sequence of basic skills on a kit: what one skill, basic or compound, has to do."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import gymnasium as gym
import numpy as np

from rohil_workcell.assembly.facts import BLOCK_SIZE, Facts, sideways
from rohil_workcell.assembly.kits import DEFAULT_KITS, Kit, kit_for
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.task import ActionScale, Placement, Reset, Reward, Safety, Task

MAX_PAIRS = 2
ACTION_SIZE = 5
ALLOWED_STEPS = {"pick": 35, "place": 35, "screw": 120, "insert": 25}
TASK = Task(
    name="assembly",
    cameras={},
    control_hz=5,
    episode_steps=3000,
    action_scale=ActionScale(translation_m=0.02, rotation_deg=12),
    gripper=True,
    safety=Safety(
        low_m=(-0.13, -0.13, 0.012),
        high_m=(0.13, 0.13, 0.16),
        rotation_deg=(5, 5, 90),
        max_speed_m_s=0.1,
        max_turn_deg_s=60,
        max_force_n=60,
        max_torque_nm=12,
    ),
    reset=Reset(pose=Placement(position_m=(0, 0, 0.1), rpy_deg=(180, 0, 0))),
    reward=Reward(source="button"),
)
"""The limits and the pace of every job. Its frame lies on the table, with z pointing up."""


@dataclass(frozen=True)
class Job:
    kit: Kit
    actions: tuple[str, ...]
    """Each `pick` after the first action begins another pair of part and fixture."""

    def __post_init__(self) -> None:
        order, runs = " ".join(self.kit.actions), [" ".join(run) for run in self.runs]
        known = set(self.actions) <= set(self.kit.actions)
        if not (self.actions and known and all(run in order for run in runs)):
            raise InputError(f"a {self.kit.part} takes {order}, in that order, and not: {' '.join(self.actions)}")
        if self.pairs > MAX_PAIRS:
            raise InputError(f"one skill handles at most {MAX_PAIRS} parts, not {self.pairs}")
        releasing = self.kit.actions[1 if self.kit.turns else 2 :]
        if any(run[-1] not in releasing for run in self.runs[:-1]):
            raise InputError(f"the hand still holds one {self.kit.part} when it is to pick the next")

    @cached_property
    def pair_of(self) -> tuple[int, ...]:
        """For each action, which pair it works on."""
        return tuple(accumulate(int(action == "pick" and index > 0) for index, action in enumerate(self.actions)))

    @property
    def pairs(self) -> int:
        return len(set(self.pair_of))

    @cached_property
    def runs(self) -> list[tuple[str, ...]]:
        """The actions, pair by pair."""
        paired = list(zip(self.actions, self.pair_of, strict=True))
        return [tuple(action for action, its in paired if its == pair) for pair in range(self.pairs)]

    @property
    def name(self) -> str:
        return "_".join((self.kit.part, *self.actions))

    @property
    def episode_steps(self) -> int:
        return sum(ALLOWED_STEPS[action] for action in self.actions)

    @property
    def part_names(self) -> list[str]:
        return self._numbered(self.kit.part)

    @property
    def fixture_names(self) -> list[str]:
        return self._numbered(self.kit.fixture)

    @property
    def observation_space(self) -> gym.spaces.Box:
        return gym.spaces.Box(-np.inf, np.inf, (self.pairs * BLOCK_SIZE,))

    @property
    def action_space(self) -> gym.spaces.Box:
        return gym.spaces.Box(-1, 1, (ACTION_SIZE,))

    def succeeded(self, facts: Facts) -> np.ndarray:
        return np.all([facts.done(run[-1])[:, pair] for pair, run in enumerate(self.runs)], axis=0)

    def dropped(self, before: Facts, after: Facts) -> np.ndarray:
        """Whether a peg was let fall into its hole in this period. It has to be taken to the bottom."""
        falls = before.held & ~after.closing & ~before.seated & (sideways(before.to_mouth) < self.kit.width_m)
        return (falls & ("insert" in self.actions)).any(axis=1)

    def _numbered(self, name: str) -> list[str]:
        return [name, *(f"{name}{pair + 1}" for pair in range(1, self.pairs))]


def job_named(name: str, kit: str | None = None) -> Job:
    """Such as `nut_pick_place`."""
    part, *actions = name.strip().lower().split("_")
    if part not in (scenes := {each.part: each.scene for each in DEFAULT_KITS.values()}):
        raise InputError(unknown("part", part, scenes))
    return Job(kit_for(scenes[part], kit), tuple(actions))

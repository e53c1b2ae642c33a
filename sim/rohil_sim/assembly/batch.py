"""Many assembly benches stepped together, as a Gymnasium vector environment."""

from collections import deque
from collections.abc import Callable
from statistics import fmean
from typing import Any, ClassVar

import gymnasium as gym
import mujoco
import numpy as np

from rohil_sim.assembly.model import TASK_FRAME
from rohil_sim.assembly.noise import draw_errors, misplaced
from rohil_sim.assembly.rewards import written_reward
from rohil_sim.assembly.scene import AssemblyScene, States
from rohil_sim.assembly.servo import BatchServo
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.env import stride
from rohil_workcell.assembly.facts import Facts, Hand, sideways
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.tracking import Tracker

Reward = Callable[[Job, Facts, np.ndarray, Facts], np.ndarray]
"""Of the true facts before, the actions, and the true facts after."""
SUCCESS_BONUS, FAILURE_COST = 2.0, 1.0
CARE, LOW_COST = 4.0, 0.5
"""What mishaps cost more, and travelling low at all, once episodes succeed. Any sooner, they teach it not to try."""
GENTLE_N = 40.0
"""Harder contact costs reward, which keeps skills well under the force that trips the arm."""
TOPPLED_RAD = 0.7
LOST_M = 0.15
RECENT_EPISODES = 100


class AssemblyBatch(gym.vector.VectorEnv):
    """Observations and actions are those of `SkillEnv`.

    An episode ends on success, on a force that would trip the arm, or when a part was dropped, toppled or left the
    hand's reach. A step's info holds `success`, and `final_obs` as it was before any reset.
    """

    metadata: ClassVar = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}  # type: ignore[misc]

    def __init__(
        self,
        job: Job,
        benches: int,
        noisy_share: float = 0.0,
        reward: Reward = written_reward,
        ends_on_success: bool = True,
        simulator: Simulator = MUJOCO,
    ) -> None:
        """`noisy_share` of the episodes have errors in the poses that the policy is told."""
        self.job, self.num_envs = job, benches
        self._noisy_share, self._reward, self._ends_on_success = noisy_share, reward, ends_on_success
        self.single_observation_space, self.single_action_space = job.observation_space, job.action_space
        self.observation_space = gym.vector.utils.batch_space(job.observation_space, benches)
        self.action_space = gym.vector.utils.batch_space(job.action_space, benches)
        self._scene = AssemblyScene(job, benches)
        self._benches = simulator.open(self._scene.mjcf, self._scene.model, benches)
        self._states = States(*(self._benches.arrays[name] for name in States._fields))
        self._servo, self._tracker = BatchServo(self._benches, TASK_FRAME), Tracker(job, benches)
        self._staging = mujoco.MjData(self._scene.model)
        self._errors = np.zeros((benches, 2 * job.pairs, 6))
        self._recent = deque([False] * RECENT_EPISODES, RECENT_EPISODES)
        self.elapsed = np.zeros(benches, int)
        self.facts: Facts
        """The true ones."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self._restart(np.ones(self.num_envs, bool)), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        actions = np.clip(actions, -1, 1, dtype=float)
        self._servo.grip(self._tracker.grip(actions[:, 4]))
        peak_n = self._servo.move(stride(actions))
        hand, before = self._servo.hand(), self.facts
        self._tracker.sense_fingers(hand)
        observation = self._look(hand)
        self._scene.advance_threads(self._states, self.facts)
        self.elapsed += 1

        facts = self.facts
        spoiled = (facts.tilt > TOPPLED_RAD) | (abs(hand.position[:, None] + facts.to_part)[..., :2].max(-1) > LOST_M)
        failed = spoiled.any(axis=1) | self.job.dropped(before, facts) | (peak_n > TASK.safety.max_force_n)
        success = self.job.succeeded(facts) & ~failed
        terminated = failed | (success & self._ends_on_success)
        truncated = ~terminated & (self.elapsed >= self.job.episode_steps)
        roughness = np.maximum(peak_n / GENTLE_N - 1, 0)
        earned = self._reward(self.job, before, actions, facts) + SUCCESS_BONUS * success
        mishaps = FAILURE_COST * failed + roughness
        careless = CARE * mishaps + LOW_COST * _travels_low(before, actions)
        rewards = np.where(failed, 0, earned) - mishaps - fmean(self._recent) ** 2 * careless
        info = {"success": success, "final_obs": observation}
        if (ended := terminated | truncated).any():
            self._recent.extend(success[ended])
            observation = self._restart(ended)
        return observation, rewards, terminated, truncated, info

    def _restart(self, ended: np.ndarray) -> np.ndarray:
        rng = self.np_random
        for bench in np.flatnonzero(ended).tolist():
            self._scene.stage(self._staging, bench, rng)
            self._benches.place(bench, self._staging)
            self._errors[bench] = draw_errors(2 * self.job.pairs, rng.random() < self._noisy_share, rng)
        self.elapsed[ended] = 0
        self._servo.begin(ended)
        hand = self._servo.hand()
        self._tracker.begin(ended, hand)
        return self._look(hand)

    def _look(self, hand: Hand) -> np.ndarray:
        scene, states, errors = self._scene, self._states, np.split(self._errors, 2, axis=1)
        self.facts = scene.facts(states, hand, self._tracker.closing)
        seen = map(misplaced, (self.facts.parts, self.facts.fixtures), errors)
        return self._tracker.update(hand, *seen).observation()


def _travels_low(facts: Facts, actions: np.ndarray) -> np.ndarray:
    """How much an empty hand moves sideways, and does not rise, below the tops of things and away from its part."""
    clear_m = max(facts.kit.mouth_m, facts.kit.height_m) + 0.025
    away = ((sideways(facts.to_part) > 0.025) | (facts.seated & ~facts.closing)).all(axis=1)
    lowness = ((clear_m - facts.hand.position[:, 2]) / 0.015).clip(0, 1)
    return (away & ~facts.seated.all(axis=1)) * lowness * (sideways(actions) - actions[:, 2]).clip(0)

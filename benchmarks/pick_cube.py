"""gym-hil's PandaPickCube from pixels, with the cube at random and a scripted operator. Trials leave it as it is.

It runs in gym-hil's own environment. Copy it into the site-packages there, and then:

    export MUJOCO_GL=egl
    rohil train --task gym:pick_cube:PickCube-v0 --python PYTHON --gripper --demonstrations 20 --steps 3000 \\
        --seed 1 --run runs/cube
    rohil eval runs/cube --python PYTHON --episodes 30 --seed 1
"""

from collections import deque

import gym_hil  # noqa: F401 (registers its environments)
import gymnasium as gym
import mujoco
import numpy as np

STEP_M, PERIOD_S = 0.025, 0.1
OPEN, STAY, CLOSE = 0, 1, 2
SIGHT_DELAY_STEPS, SIGHT_ERROR_M, TREMOR = 2, 0.002, 0.04
GAIN_PER_S, TOP_SPEED_M_S = 3.0, 0.15
OVER_M, AROUND_M, HOVER_M = 0.015, 0.012, 0.06
CLOSING_STEPS, PATIENCE_STEPS, HELP_STEPS, PROGRESS_M = 3, 14, (5, 30), 0.003


class Operator(gym.Wrapper):
    """Like rohil's own: it sees the truth late and imprecisely, and helps for a moment once the policy has stalled."""

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed % 2**32)  # The cube is placed by NumPy's global generator.
            self._rng = np.random.default_rng(seed)
        self._role, self._seen = options["role"], deque(maxlen=1 + SIGHT_DELAY_STEPS)
        self._best_m, self._stalled, self._helping, self._closed = np.inf, 0, 0, 0
        return self.env.reset(seed=seed)

    def step(self, action):
        data = self.unwrapped.data
        cube = data.sensor("block_pos").data.copy()
        to_cube = cube - data.sensor("2f85/pinch_pos").data
        self._seen.append(to_cube + self._rng.normal(0, SIGHT_ERROR_M, 3))
        self._closed = (self._closed + 1) * bool(self.unwrapped.get_gripper_pose()[0])
        holds = self._closed > CLOSING_STEPS and np.linalg.norm(to_cube) < 0.03
        remaining_m = np.linalg.norm(to_cube) - cube[2] - 0.03 * holds
        steers = self._role == "demonstrate" or (self._role == "supervise" and self._wants_control(remaining_m, holds))
        chosen = self._steer(holds) if steers else None
        *result, info = self.env.step(action if chosen is None else chosen)
        return *result, {"success": info["succeed"], "intervene_action": chosen}

    def _wants_control(self, remaining_m, holds):
        if self._helping:
            self._helping += 1
            if (holds and self._helping > HELP_STEPS[0]) or self._helping > HELP_STEPS[1]:
                self._best_m, self._stalled, self._helping = remaining_m, 0, 0
        elif remaining_m < self._best_m - PROGRESS_M:
            self._best_m, self._stalled = remaining_m, 0
        else:
            self._stalled += 1
            self._helping = int(self._stalled >= PATIENCE_STEPS)
        return self._helping > 0

    def _steer(self, holds):
        move = self._seen[0].copy()
        over, grip = np.hypot(*move[:2]) < OVER_M, STAY
        if holds:
            move = np.array([0, 0, 1.0])
        elif self._closed:
            grip = OPEN if self._closed > CLOSING_STEPS or np.linalg.norm(move) > 0.03 else STAY
        elif not over:
            move[2] += HOVER_M
        elif abs(move[2]) < AROUND_M:
            grip = CLOSE
        velocity = GAIN_PER_S * move
        velocity *= min(1, TOP_SPEED_M_S / np.linalg.norm(velocity))
        motion = velocity * PERIOD_S / STEP_M + self._rng.normal(0, TREMOR, 3)
        return np.append(motion.clip(-1, 1), grip).astype(np.float32)


class QuickerPractice(gym.Wrapper):
    """Except in trials, the shadow map has a quarter of its side. That halves the time, and changes few pixels."""

    def __init__(self, env):
        super().__init__(env)
        task = self.unwrapped
        task.model.vis.quality.shadowsize //= 4
        self._for_trials, self._for_practice = task._viewer, mujoco.Renderer(task.model, 128, 128)
        task.model.vis.quality.shadowsize *= 4

    def reset(self, *, seed=None, options=None):
        self.unwrapped._viewer = self._for_trials if options["role"] == "watch" else self._for_practice
        return self.env.reset(seed=seed, options=options)

    def close(self):
        self._for_trials.close()
        self._for_practice.close()


def make():
    task = gym.make("gym_hil/PandaPickCube-v0", image_obs=True, random_block_position=True, reset_delay_seconds=0)
    return QuickerPractice(Operator(task))


gym.register("PickCube-v0", make)

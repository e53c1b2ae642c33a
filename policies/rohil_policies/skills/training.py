"""Training a skill's network, with PPO or, as in the paper, A2C."""

from collections.abc import Callable
from typing import Literal

import gymnasium as gym
import numpy as np
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from rohil_policies.skills.column import Column
from rohil_policies.skills.sb3 import BatchedVecEnv, SkillPolicy

Algorithm = Literal["ppo", "a2c"]
BENCHES, ROUND_STEPS = 64, 1024
RATE = 1e-3
DISCOUNTING = {"gamma": 0.95, "gae_lambda": 0.85}


class Trainer:
    def __init__(self, network: Column, envs: gym.vector.VectorEnv, seed: int, algorithm: Algorithm = "ppo") -> None:
        self.network, self._rate = network, RATE
        rate: Callable[[float], float] = lambda _: self._rate  # noqa: E731
        shared = {"env": BatchedVecEnv(envs), "policy_kwargs": {"network": network}, "seed": seed, "device": "cpu"}
        shared |= DISCOUNTING | {"learning_rate": rate}
        self._model: OnPolicyAlgorithm = (
            PPO(SkillPolicy, n_steps=ROUND_STEPS // envs.num_envs, batch_size=256, n_epochs=8, **shared)  # type: ignore[arg-type]
            if algorithm == "ppo"
            else A2C(SkillPolicy, n_steps=4, normalize_advantage=True, use_rms_prop=False, **shared)  # type: ignore[arg-type]
        )
        self._model.set_logger(Logger(None, []))

    @property
    def steps(self) -> int:
        return self._model.num_timesteps

    @property
    def recent_success(self) -> float:
        """Of the last hundred episodes, exploration included."""
        return float(np.mean(self._model.ep_success_buffer or [0]))

    def train(self, steps: int, rate_share: float = 1.0) -> None:
        self._rate = rate_share * RATE
        self._model.learn(steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]

"""Training a skill's network, with PPO or, as in the paper, A2C."""

import sys
from typing import Any, Literal

import torch
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from rohil_policies.compute import device_of
from rohil_policies.skills.column import Column
from rohil_policies.skills.sb3 import SkillPolicy

Algorithm = Literal["ppo", "a2c"]
BENCHES, ROUND_STEPS = 64, 1024
RATE, RATE_HALVES_AT = 1e-3, 60_000


class Trainer:
    """The same settings serve every skill, with sources or without. It trains where the network is."""

    def __init__(self, network: Column, envs: VecEnv, seed: int, algorithm: Algorithm = "ppo", steps: int = 0) -> None:
        torch.distributions.Distribution.set_default_validate_args(False)  # The checks cost more than the network.
        shared: dict[str, Any] = {
            "policy": SkillPolicy,
            "policy_kwargs": {"network": network},
            "env": envs,
            "learning_rate": lambda _: RATE / (1 + self.steps / RATE_HALVES_AT),
            "gamma": 0.95,
            "gae_lambda": 0.7,
            "seed": seed,
            "device": device_of(network),
        }
        self.steps: int = steps
        self._model: OnPolicyAlgorithm = (
            PPO(n_steps=ROUND_STEPS // envs.num_envs, batch_size=256, n_epochs=16, clip_range=0.3, **shared)
            if algorithm == "ppo"
            else A2C(n_steps=2, normalize_advantage=True, **shared)
        )
        self._model.num_timesteps = steps
        self._model.set_logger(Logger(None, []))

    def train_round(self) -> None:
        self._model.learn(ROUND_STEPS, reset_num_timesteps=False, log_interval=sys.maxsize)
        self.steps = self._model.num_timesteps

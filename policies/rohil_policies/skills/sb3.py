"""Skill networks and batched environments, as Stable-Baselines3 wants them."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn
from torch import Tensor

from rohil_policies.skills.column import Column


class SkillPolicy(ActorCriticPolicy):
    """Trains `network`, a plain column or an ITN, in place. Pass it in `policy_kwargs`."""

    def __init__(self, *args: Any, network: Column, **kwargs: Any) -> None:
        self._unbuilt = [network]
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self._unbuilt.pop()
        self._trained = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.Adam(self._trained, lr_schedule(1), eps=1e-5, fused=True)

    def parameters(self, recurse: bool = True) -> Any:
        """Not the frozen ones, which would only slow the clipping of every gradient."""
        return iter(self._trained)

    def set_training_mode(self, mode: bool) -> None:
        """No layer has a mode."""

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        distribution, value = self._read(obs)
        actions = distribution.get_actions(deterministic)
        return actions, value, distribution.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, value = self._read(obs)
        return value, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any) -> Distribution:
        return self._read(obs)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._read(obs)[1]

    def _read(self, observations: Tensor) -> tuple[Distribution, Tensor]:
        reading = self.network(observations)
        return self.action_dist.proba_distribution(reading.mean, reading.log_std), reading.value


class BatchedVecEnv(VecEnv):
    """Over a Gymnasium vector environment that resets in the same step, and gives `final_obs` for all."""

    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended := terminated | truncated):
            infos[index] = {
                "terminal_observation": info["final_obs"][index],
                "TimeLimit.truncated": truncated[index],
                "is_success": info["success"][index],
            }
        return observations, rewards, ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return [getattr(self.envs, method_name)(*args, **kwargs)] * len(list(self._get_indices(indices)))

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

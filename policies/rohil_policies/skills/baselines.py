"""What ITS compares the ITN with. Both follow its short description of them, not their authors' code."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from scipy.spatial import KDTree

from rohil_policies.skills.column import Column
from rohil_policies.skills.itn import Source

CLONING_UPDATES, CLONING_BATCH = 1500, 128


def source_action(source: Source, observations: np.ndarray) -> np.ndarray:
    return source.network.act(source.view(torch.from_numpy(observations)).numpy())


class SkillArray(gym.vector.VectorWrapper):
    """H-DRLN. An action goes on with a score for itself and for each source, and the highest one acts."""

    def __init__(self, envs: gym.vector.VectorEnv, sources: Sequence[Source]) -> None:
        super().__init__(envs)
        self._sources, self._size = sources, sources[0].network.action_size
        self.single_action_space = gym.spaces.Box(-1, 1, (self._size + 1 + len(sources),))

    def reset(self, **given: Any) -> Any:
        self._observations, info = self.env.reset(**given)
        return self._observations, info

    def step(self, actions: Any) -> tuple:
        own, scores = np.split(actions, [self._size], axis=1)
        offers = np.stack([own, *(source_action(source, self._observations) for source in self._sources)])
        outcome = self.env.step(offers[scores.argmax(axis=1), np.arange(len(actions))])
        self._observations = outcome[0]
        return outcome


def clone_nearest(network: Column, states: np.ndarray, actions: np.ndarray, target_states: np.ndarray) -> None:
    """FSAT. Start `network` by cloning the half of the sources' experience that lies nearest to the new task's."""
    shared = (states.std(axis=0) > 0) & (target_states.std(axis=0) > 0)
    distances, _ = KDTree(target_states[:, shared]).query(states[:, shared])
    near = distances <= np.median(distances)
    inputs, wanted = torch.from_numpy(states[near]), torch.from_numpy(actions[near])
    optimizer = torch.optim.Adam([*network.stages.parameters(), *network.head.parameters()], 1e-3, fused=True)
    for batch in torch.randint(len(inputs), (CLONING_UPDATES, CLONING_BATCH)):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(network(inputs[batch]).mean, wanted[batch]).backward()
        optimizer.step()

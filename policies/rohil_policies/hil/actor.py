"""The actor: records demonstrations, runs the policy under the operator's eye, and feeds the learner."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import gymnasium as gym
import numpy as np
import torch

from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays, read_arrays, write_arrays
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.learner import Weights
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import Training
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_workcell.errors import InputError, RohilError

MAX_FAILED_DEMONSTRATIONS = 20


class LearnerLink(Protocol):
    def add(self, episode: Episode, more: bool = False) -> None: ...

    def catch_up(self) -> None:
        """Return once the learner has done the updates that it owes."""

    def weights(self) -> Weights:
        """The newest, without waiting."""

    def save(self) -> None: ...


class Actor:
    def __init__(self, env: gym.Env, run: RunFolder, training: Training, layout: Layout) -> None:
        self._env, self._run, self._training, self._layout = env, run, training, layout
        self.tally = run.tally(training.inherited_steps)
        self.policy_updates = 0
        """How many updates lie behind the weights that act."""
        # A resumed run meets new starts, not the first ones again.
        self._seed: int | None = episode_seed("train", training.seed, len(run.episodes()))
        torch.manual_seed(self._seed)

    def demonstrate(self, total: int, on_episode: Callable[[Episode], None]) -> None:
        """Record until the run holds `total` successful demonstrations."""
        idle, failures = np.zeros(self._env.action_space.shape or (), np.float32), 0
        while self.tally.demonstrations < total:
            episode = self._rollout(lambda _: idle, "demonstrate")
            failures = 0 if episode and episode.succeeded else failures + 1
            if episode and episode.succeeded:
                self._store(episode)
                on_episode(episode)
            elif failures == MAX_FAILED_DEMONSTRATIONS:
                raise RohilError(f"{failures} demonstrations in a row failed; check the task's reward and frame")

    def teach(self, learner: LearnerLink, steps: int, lockstep: bool, on_episode: Callable[[Episode], None]) -> None:
        """Train until the run holds `steps` online steps, or none if its recipe is not `online`.

        In lockstep the learner works on one episode while the next is played, and the actor waits for it.
        """
        policy = Policy(self._featurizer())
        stored = self._run.episodes()
        for path in stored:
            learner.add(self._encoded(path, policy.featurizer), more=path != stored[-1])
        learner.catch_up()
        self._refresh(policy, learner)
        seen: list[Arrays] = []

        def act(observation: Arrays) -> np.ndarray:
            if not seen and not lockstep:  # After the reset, but never in mid-motion.
                self._refresh(policy, learner)
            seen.append(policy.see(observation))
            return policy.act(seen[-1], explore=True)

        while self._training.recipe.online and self.tally.steps < steps:
            seen.clear()
            if episode := self._rollout(act, "supervise", max_steps=steps - self.tally.steps):
                path, encoded = self._store(episode), policy.featurizer.encode(episode, seen)
                encoded.write(self._cache_path(path, policy.featurizer))
                if lockstep:
                    learner.catch_up()
                    self._refresh(policy, learner)
                learner.add(encoded)
                on_episode(episode)
        learner.catch_up()
        learner.save()

    def _rollout(self, act: Callable[[Arrays], np.ndarray], role: str, max_steps: int = -1) -> Episode | None:
        seed, self._seed = self._seed, None
        return rollout(self._env, act, role, seed, max_steps)

    def _store(self, episode: Episode) -> Path:
        path = self._run.add(episode)
        self.tally.count(episode)
        return path

    def _refresh(self, policy: Policy, learner: LearnerLink) -> None:
        weights = learner.weights()
        policy.load(weights.arrays)
        self.policy_updates = weights.updates

    def _featurizer(self) -> Featurizer:
        run, recipe = self._run, self._training.recipe
        if not run.features.exists():
            episodes = (Episode.read(path, record=False) for path in run.episodes())
            demonstrations = (episode for episode in episodes if episode.demonstration)
            fitted = Featurizer.fit(recipe, self._layout, demonstrations).fitted
            write_arrays(run.features, fitted, "features")
        return Featurizer(recipe, self._layout, read_arrays(run.features, "features"))

    def _cache_path(self, episode: Path, featurizer: Featurizer) -> Path:
        return self._run.cache / featurizer.fingerprint / episode.name

    def _encoded(self, path: Path, featurizer: Featurizer) -> Episode:
        cached = self._cache_path(path, featurizer)
        try:
            return Episode.read(cached)
        except InputError:
            encoded = featurizer.encode(Episode.read(path, record=False))
            encoded.write(cached)
            return encoded

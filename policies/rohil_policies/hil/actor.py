"""The actor: records demonstrations, runs the policy under the operator's eye, and feeds the learner."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import gymnasium as gym
import numpy as np
import torch

from rohil_policies.compute import CPU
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

    def forget(self) -> None:
        """Drop the episodes added so far."""

    def catch_up(self) -> None:
        """Return once the learner has done the updates that it owes."""

    def weights(self) -> Weights:
        """The newest, without waiting."""

    def save(self) -> None: ...


class Actor:
    def __init__(
        self,
        env: gym.Env,
        run: RunFolder,
        training: Training,
        layout: Layout,
        episode_bytes: int = 0,
        device: torch.device = CPU,
    ) -> None:
        """`episode_bytes` of the disk are reserved for each episode before it begins. `device` encodes whole ones."""
        self._device = device
        self._env, self._run, self._training, self._layout = env, run, training, layout
        self._episode_bytes, self._reviews = episode_bytes, run.reviews()
        self.tally = run.tally(training.inherited_steps)
        self.policy_updates = 0
        """How many updates lie behind the weights that act."""
        # A resumed run meets new starts, not the first ones again.
        self._seed: int | None = episode_seed("train", training.seed, len(run.recorded()))
        torch.manual_seed(self._seed)

    def demonstrate(self, total: int, on_episode: Callable[[Episode], None]) -> None:
        """Record until the run holds `total` successful demonstrations."""
        idle, failures = np.zeros(self._env.action_space.shape or (), np.float32), 0
        while self.tally.demonstrations < total:
            played = self._play(lambda _: idle, "demonstrate")
            failures = 0 if played else failures + 1
            if self._reviews_changed():
                self.tally = self._run.tally(self._training.inherited_steps)
            if played:
                on_episode(played[0])
            elif failures == MAX_FAILED_DEMONSTRATIONS:
                raise RohilError(f"{failures} demonstrations in a row failed; check the task's reward and frame")

    def teach(self, learner: LearnerLink, steps: int, lockstep: bool, on_episode: Callable[[Episode], None]) -> None:
        """Train until the run holds `steps` online steps, or none if its recipe is not `online`.

        In lockstep the learner works on one episode while the next is played, and the actor waits for it.
        """
        featurizer = self._featurizer()
        policy = Policy(Featurizer(featurizer.recipe, self._layout, featurizer.fitted))
        self._send_stored(learner, featurizer)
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
            if played := self._play(act, "supervise", max_steps=steps - self.tally.steps):
                episode, path = played
                encoded = featurizer.encode(episode, seen)
                encoded.write(self._cache_path(path, featurizer))
                if lockstep:
                    learner.catch_up()
                    self._refresh(policy, learner)
                learner.add(encoded)
                on_episode(episode)
            if self._reviews_changed():
                learner.forget()
                self._send_stored(learner, featurizer)
        learner.catch_up()
        learner.save()

    def _play(self, act: Callable[[Arrays], np.ndarray], role: str, max_steps: int = -1) -> tuple[Episode, Path] | None:
        """One episode and its file, unless it was discarded, or is a demonstration that failed."""
        seed, self._seed = self._seed, None
        with self._run.room_for_episode(self._episode_bytes):
            episode = rollout(self._env, act, role, seed, max_steps)
            if not episode or (episode.demonstration and not episode.succeeded):
                return None
            path = self._run.add(episode)
        self.tally.count(episode)
        return episode, path

    def _reviews_changed(self) -> bool:
        before, self._reviews = self._reviews, self._run.reviews()
        return before != self._reviews

    def _send_stored(self, learner: LearnerLink, featurizer: Featurizer) -> None:
        stored, kept = self._run.recorded(), set(self._run.episodes())
        for path in stored:
            episode = Episode.read(path, observations=False, record=False)
            if path in kept:
                episode = replace(episode, observations=self._features(path, featurizer))
            learner.add(episode, more=path != stored[-1])

    def _refresh(self, policy: Policy, learner: LearnerLink) -> None:
        weights = learner.weights()
        policy.load(weights.arrays)
        self.policy_updates = weights.updates

    def _featurizer(self) -> Featurizer:
        run, recipe = self._run, self._training.recipe
        if not run.features.exists():
            episodes = (Episode.read(path, record=False) for path in run.episodes())
            shown = (episode for episode in episodes if episode.demonstration or not self.tally.demonstrations)
            fitted = Featurizer.fit(recipe, self._layout, shown).fitted
            write_arrays(run.features, fitted, "features")
        return Featurizer(recipe, self._layout, read_arrays(run.features, "features"), self._device)

    def _cache_path(self, episode: Path, featurizer: Featurizer) -> Path:
        return self._run.cache / featurizer.fingerprint / episode.name

    def _features(self, path: Path, featurizer: Featurizer) -> Arrays:
        cached = self._cache_path(path, featurizer)
        try:
            return Episode.read(cached).observations
        except InputError:
            encoded = featurizer.encode(Episode.read(path, record=False))
            encoded.write(cached)
            return encoded.observations

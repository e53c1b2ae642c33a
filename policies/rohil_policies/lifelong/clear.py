"""CLEAR, and SDW on top of it: as published, and as we improved it."""

import numpy as np
import torch
from torch import Tensor

from rohil_policies.lifelong.losses import Targets, acting, consistency_loss, reinforcement_loss
from rohil_policies.lifelong.network import Network, Reading
from rohil_policies.lifelong.playing import Rollouts
from rohil_policies.lifelong.replay import Replay
from rohil_policies.lifelong.sequential import Sequential, Weights
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces

RETARGETED_AT_ONCE = 64
MIN_EARNINGS = 0.2
"""Added to every rollout's, so that failures are replayed too."""


class Clear(Sequential):
    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__(spaces, settings)
        self.replays = [Replay(settings.replay_mb)]

    def trained(self) -> tuple[Network, Replay]:
        return self.network, self.replays[0]

    def learn(self, new: Rollouts, progress: float) -> None:
        super().learn(new, progress)
        self.remember(new, self.trained()[1])

    def remember(self, new: Rollouts, replay: Replay) -> None:
        replay.add_to_reservoir(new, self.rng)

    def loss(self, new: Rollouts) -> Tensor:
        """L_total = L_policy + λ_consistency · L_consistency. Replayed rollouts count in both."""
        (network, replay), settings, (new_count, old_count) = self.trained(), self.settings, self.counts()
        batch = new.draw(new_count)
        if old := old_count and len(replay) and replay.take(self.rng.integers(len(replay), size=old_count)):
            batch = batch.plus(old)
        reading = network(batch.observations, batch.task)
        loss, targets = reinforcement_loss(reading, batch, settings)
        if old:
            loss = loss + self.consistency(_last(reading, old_count), old, settings.policy_cloning)
        return loss + self.further_loss(reading, targets)

    def consistency(self, reading: Reading, old: Rollouts, policy_cloning: float) -> Tensor:
        """λ_consistency · L_consistency."""
        share = self.weights.consistency
        return consistency_loss(reading, old, share * policy_cloning, share * self.settings.value_cloning)

    def further_loss(self, reading: Reading, targets: Targets) -> Tensor | float:
        return 0.0

    def counts(self) -> tuple[int, int]:
        """Of new and of replayed rollouts in an update."""
        replayed = min(round(2 * self.settings.batch * self.weights.replay), 2 * self.settings.batch - 1)
        return 2 * self.settings.batch - replayed, replayed


class PaperSdw(Clear):
    def remember(self, new: Rollouts, replay: Replay) -> None:
        replay.add_by_weight(new, self.weights.buffer, self.rng)


class BufferOnly(PaperSdw):
    def begin(self, task: int, weights: Weights, seed: int) -> None:
        super().begin(task, weights._replace(consistency=Weights().consistency), seed)


class LossOnly(Clear):
    def begin(self, task: int, weights: Weights, seed: int) -> None:
        super().begin(task, Weights(consistency=weights.consistency), seed)


class Sdw(Clear):
    """CLEAR clones whatever the policy did when a rollout was played, most of which was before it had learned.

    Such targets must be weak, and still hold the new task back. Ours are the policy as each task's turn left it, so
    they can be strong. They serve old tasks alone. Reinforcement goes to the task at hand, whose rare rewards it
    replays often.
    """

    def remember(self, new: Rollouts, replay: Replay) -> None:
        replay.add_newest(new, self.weights.buffer, self.rng)

    def loss(self, new: Rollouts) -> Tensor:
        (network, replay), settings, count = self.trained(), self.settings, self.counts()[1]
        batch, is_own = new.draw(settings.batch), replay.tasks == self.task
        if own := self._draw(is_own * (replay.earnings() + MIN_EARNINGS), settings.rehearsed):
            batch = batch.plus(own)
        loss = reinforcement_loss(network(batch.observations, batch.task), batch, settings)[0]
        if old := self._draw(~is_own / np.bincount(replay.tasks)[replay.tasks], count):
            loss = loss + self.consistency(network(old.observations, old.task), old, settings.retention)
        return loss

    def _draw(self, odds: np.ndarray, count: int) -> Rollouts | None:
        if not (count and odds.any()):
            return None
        return self.trained()[1].take(self.rng.choice(len(odds), count, p=odds / odds.sum()))

    @torch.no_grad()
    def finish(self) -> None:
        network, replay = self.trained()
        own = np.flatnonzero(replay.tasks == self.task)
        for start in range(0, len(own), RETARGETED_AT_ONCE):
            held = replay.take(slots := own[start : start + RETARGETED_AT_ONCE])
            policy, value, *_ = acting(network(held.observations, held.task))
            replay.retarget(slots, policy.numbers, value)


def _last(reading: Reading, count: int) -> Reading:
    policy, *rest = reading
    return Reading(type(policy)(policy.numbers[-count:]), *(each[-count:] for each in rest))

"""Training briefly with one candidate, and judging the result by the scene's predicates."""

from collections import defaultdict
from copy import deepcopy

import numpy as np

from rohil.rewards.generated import GeneratedReward
from rohil.rewards.scenes import components_in
from rohil.skills.practice import NOISY_SHARE, trainer_for
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.rewards.candidates import Measured
from rohil_policies.rewards.search import Trained
from rohil_policies.skills.column import Column
from rohil_sim.assembly.batch import AssemblyBatch, Reward
from rohil_workcell.assembly.facts import FULL_TURN, Facts
from rohil_workcell.assembly.jobs import Job

EPISODES = 50


def train(job: Job, start: Column, seed: int, source: str, earlier: Trained | None, steps: int) -> Trained:
    network, reward = deepcopy(earlier.policy if earlier else start), GeneratedReward(source, job)
    trainer = trainer_for(network, job, seed, reward, steps=earlier.measured.steps if earlier else 0)
    while trainer.steps < steps:
        trainer.train_round()
    return Trained(measure(job, network, reward, trainer.steps, seed), network)


def measure(job: Job, network: Column, reward: Reward, steps: int, seed: int) -> Measured:
    """One episode on each bench."""
    under_way, succeeded = np.ones(EPISODES, bool), np.zeros(EPISODES, bool)
    reached, lengths, terms = np.zeros((len(job.actions), EPISODES)), np.zeros(EPISODES), defaultdict[str, float](float)

    def watched(job: Job, before: Facts, actions: np.ndarray, after: Facts) -> np.ndarray:
        earned = reward(job, before, actions, after)
        np.maximum(reached, _shares_done(job, after) * under_way, out=reached)
        for name, values in getattr(reward, "terms", {"reward": earned}).items():
            terms[name] += float(values @ under_way) / EPISODES
        return earned

    envs = AssemblyBatch(job, EPISODES, NOISY_SHARE, watched)
    observations, _ = envs.reset(seed=episode_seed("candidate", seed))
    while under_way.any():
        observations, _, terminated, truncated, info = envs.step(network.act(observations))
        lengths += under_way
        succeeded |= under_way & info["success"]
        under_way &= ~(terminated | truncated)
    return Measured(
        steps=steps,
        success_rate=succeeded.mean(),
        reached=dict(zip(map(str, components_in(job)), reached.mean(axis=1).round(3), strict=True)),
        terms={name: round(total, 4) for name, total in terms.items()},
        episode_steps=np.where(succeeded, lengths, job.episode_steps).mean(),
    )


def _shares_done(job: Job, facts: Facts) -> np.ndarray:
    """For each action and bench. Partial credit ranks those that never succeed; a later step implies the earlier."""
    turned = 1 - facts.to_turn / max(job.kit.turns * FULL_TURN, 1e-9)
    partial = {
        "pick": 0.5 * facts.held,
        "place": 0.8 * facts.seated,
        "insert": 0.8 * facts.seated,
        "screw": 0.8 * turned,
    }
    steps = list(zip(job.actions, job.pair_of, strict=True))
    shares = np.array([np.maximum(facts.done(action), partial[action])[:, pair] for action, pair in steps], float)
    for index in reversed(range(len(steps) - 1)):
        if job.pair_of[index] == job.pair_of[index + 1]:
            shares[index] = np.maximum(shares[index], shares[index + 1] > 0)
    return shares

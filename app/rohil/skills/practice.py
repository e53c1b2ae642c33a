"""Training a network on a job until it is reliable, and making it fit to be a source."""

from collections.abc import Sequence
from copy import deepcopy

from rohil_policies.hil.rollout import episode_seed
from rohil_policies.skills.column import Column
from rohil_policies.skills.initiation import Experience, experience, fit_initiation
from rohil_policies.skills.sb3 import BatchedVecEnv
from rohil_policies.skills.training import BENCHES, ROUND_STEPS, Algorithm, Trainer
from rohil_policies.skills.trials import RELIABLE, success_rate
from rohil_policies.work import Progress
from rohil_sim.assembly.batch import AssemblyBatch, Reward
from rohil_sim.assembly.rewards import written_reward
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.jobs import Job

NOISY_SHARE = 0.5
CHECK_EVERY, CHECK_EPISODES = 12 * 1024, 100
EXPERIENCE_STEPS = 10_000


def trainer_for(
    network: Column,
    job: Job,
    seed: int,
    reward: Reward,
    algorithm: Algorithm = "ppo",
    steps: int = 0,
    simulator: Simulator = MUJOCO,
) -> Trainer:
    """`network` has had `steps` of training already."""
    envs = BatchedVecEnv(AssemblyBatch(job, BENCHES, NOISY_SHARE, reward, simulator=simulator))
    return Trainer(network, envs, episode_seed("practise", seed + steps), algorithm, steps)


def practise(
    network: Column,
    job: Job,
    seed: int,
    progress: Progress,
    max_steps: int,
    min_steps: int = 0,
    algorithm: Algorithm = "ppo",
    reward: Reward = written_reward,
    simulator: Simulator = MUJOCO,
) -> int:
    """Leaves `network` as it was at its best check, and returns how many steps were taken in all."""
    trainer = trainer_for(network, job, seed, reward, algorithm, simulator=simulator)
    checks = AssemblyBatch(job, 20, NOISY_SHARE)
    best, weights = 0.0, None
    for due in (*range(min_steps, max_steps, CHECK_EVERY), max_steps):
        while trainer.steps < due:
            progress("learning", trainer.steps // ROUND_STEPS, -(-max_steps // ROUND_STEPS))
            trainer.train_round()
        rate = success_rate(checks, network.act, CHECK_EPISODES, episode_seed("check", seed, due), max(best, 0.8))
        if rate >= best:
            best, weights = rate, deepcopy(network.state_dict())
        if best >= RELIABLE:
            break
    network.load_state_dict(weights or {})
    return trainer.steps


def experience_of(network: Column, job: Job, seed: int) -> Experience:
    benches = max(EXPERIENCE_STEPS // job.episode_steps, 32)
    envs = AssemblyBatch(job, benches, NOISY_SHARE, ends_on_success=False)
    return experience(network, envs, job.episode_steps, episode_seed("experience", seed))


def learn_when_due(network: Column, job: Job, others: Sequence[tuple[Column, Job]], seed: int) -> None:
    order = job.kit.actions.index
    earlier = [experience_of(*other, seed) for other in others if order(other[1].actions[0]) < order(job.actions[0])]
    later = [experience_of(*other, seed) for other in others if order(other[1].actions[0]) > order(job.actions[0])]
    fit_initiation(network, experience_of(network, job, seed), earlier, later)

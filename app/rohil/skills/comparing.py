"""ITS's comparison: the steps to a steady 90 %, with sources and without, by the same reward and settings."""

import time
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import gymnasium as gym
import numpy as np
from pydantic import Field

from rohil.skills.choosing import job_of
from rohil.skills.learning import network_for
from rohil.skills.practice import experience_of
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.skills.baselines import SkillArray, clone_nearest, source_action
from rohil_policies.skills.card import Skill
from rohil_policies.skills.column import Column
from rohil_policies.skills.itn import Source, Transfer
from rohil_policies.skills.sb3 import BatchedVecEnv
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.training import BENCHES, ROUND_STEPS, Algorithm, Trainer
from rohil_policies.skills.trials import Act, success_rate, trials
from rohil_sim.assembly.batch import AssemblyBatch, Reward
from rohil_sim.assembly.rewards import written_reward
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Section

Method = Literal["itn", "none", "paper", "nia", "dfs", "h-drln", "fsat", "chaining"]
LEVEL, EPISODES, IN_A_ROW, FINAL_EPISODES = 0.9, 50, 3, 200
GROWTH = 1.15
"""From one check to the next, but at least a round."""


class Comparing(Section):
    method: Annotated[Method, AnyCase] = "itn"
    algorithm: Annotated[Algorithm, AnyCase] = "ppo"
    limit: int = Field(300_000, ge=0, le=100_000_000)
    seed: int = Field(0, ge=0, lt=2**32)


class Problem(NamedTuple):
    space: SkillSpace
    job: Job
    skills: Sequence[Skill] = ()

    def sources(self) -> Sequence[Source]:
        network = network_for(self.space, self.job, self.skills, 0)
        return network.given if isinstance(network, Transfer) else ()


def measure(
    problem: Problem,
    method: Method,
    seed: int,
    limit: int,
    reward: Reward = written_reward,
    algorithm: Algorithm = "ppo",
    then_until: int = 0,
) -> dict[str, Any]:
    """With `then_until`, it trains on to so many steps, and is judged again."""
    started, job = time.process_time(), problem.job
    if method != "none" and not problem.skills:
        raise InputError(f"method {method} needs a --source")
    if method == "chaining":
        judged = AssemblyBatch(job, EPISODES)
        return {"success_rate": success_rate(judged, _chained(problem, judged), FINAL_EPISODES, seed)}
    batches = AssemblyBatch(job, BENCHES, reward=reward), AssemblyBatch(job, 10), AssemblyBatch(job, EPISODES)
    envs, checks, final = (_seen_by(method, problem, each) for each in batches)
    network = _network(problem, method, seed, envs)
    trainer = Trainer(network, BatchedVecEnv(envs), episode_seed("practise", seed), algorithm)
    curve, streak = list[tuple[int, float]](), list[int]()
    while len(streak) < IN_A_ROW and (streak or trainer.steps < limit):
        due = max(trainer.steps + ROUND_STEPS, GROWTH * trainer.steps - ROUND_STEPS / 2) if curve else 0
        while trainer.steps < due:
            trainer.train_round()
        rate = success_rate(checks, network.act, EPISODES, episode_seed("steady", seed, trainer.steps), LEVEL)
        curve.append((trainer.steps, round(rate, 2)))
        streak = [*streak, trainer.steps] if rate >= LEVEL else []
    result = {
        "steps": streak[0] if streak else trainer.steps,
        "reached": bool(streak),
        "seconds": round(time.process_time() - started),
        "success_rate": success_rate(final, network.act, FINAL_EPISODES, seed),
        "curve": curve,
    }
    if trainer.steps < then_until:
        while trainer.steps < then_until:
            trainer.train_round()
        result["later_success_rate"] = success_rate(final, network.act, FINAL_EPISODES, seed)
    return result


def _seen_by(method: Method, problem: Problem, envs: AssemblyBatch) -> gym.vector.VectorEnv:
    return SkillArray(envs, problem.sources()) if method == "h-drln" else envs


def _network(problem: Problem, method: Method, seed: int, envs: gym.vector.VectorEnv) -> Column:
    space, job, skills = problem
    match method:
        case "itn" | "paper" | "nia" | "dfs":
            return network_for(space, job, skills, seed, method)
        case "h-drln":
            return Column(*map(gym.spaces.flatdim, (envs.single_observation_space, envs.single_action_space)))
        case "fsat":
            return _fsat(problem, seed)
    return network_for(space, job, [], seed)


def _fsat(problem: Problem, seed: int) -> Column:
    """It sees the new task's states by chaining the sources, and is not charged for those steps."""
    envs, states, actions = AssemblyBatch(problem.job, 25), [], []
    target = [trial.observations for trial in trials(envs, _chained(problem, envs), EPISODES, seed)]
    for source, skill in zip(problem.sources(), problem.skills, strict=True):
        states.append(experience_of(source.network, job_of(skill), seed).on_the_way)
        actions.append(source.network.act(states[-1]))
    network = network_for(problem.space, problem.job, [], seed)
    clone_nearest(network, np.concatenate(states), np.concatenate(actions), np.concatenate(target))
    return network


def _chained(problem: Problem, envs: AssemblyBatch) -> Act:
    """Each source in turn, until the scene's own predicate says that its step is done."""
    sources, stage = problem.sources(), np.zeros(envs.num_envs, int)

    def act(observations: np.ndarray) -> np.ndarray:
        stage[envs.elapsed == 0] = 0
        for index, (source, skill) in enumerate(zip(sources[:-1], problem.skills, strict=False)):
            pair = source.start // source.network.observation_size
            stage[(stage == index) & envs.facts.done(skill.actions[-1])[:, pair]] += 1
        return np.choose(stage[:, None], [source_action(source, observations) for source in sources])

    return act

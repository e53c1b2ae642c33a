"""Measuring a skill in simulation as a robot would run it: through the workcell's environment and its safety."""

import numpy as np

from rohil_policies.hil.evaluation import Trial, summarise
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.skills.trials import Act
from rohil_policies.work import Progress, tracked
from rohil_sim.assembly.world import AssemblyWorld
from rohil_workcell.assembly.env import SkillEnv
from rohil_workcell.assembly.jobs import TASK, Job


def unwatched(stage: str, done: int, total: int) -> None:
    """Progress that nobody follows."""


def judge(job: Job, act: Act, episodes: int, seed: int, noisy: bool = False, progress: Progress = unwatched) -> dict:
    env = AssemblyWorld(job, noisy).env()
    seeds = (episode_seed("judge", seed, index) for index in range(episodes))
    played = (play(env, act, env.reset(seed=each)[0]) for each in seeds)
    results = list(tracked("judging", played, episodes, progress))
    summary = summarise(results, TASK.period_s)
    del summary["intervention_rate"]
    return summary | {"steps": sum(trial.steps for trial in results)}


def play(env: SkillEnv, act: Act, observation: np.ndarray) -> Trial:
    """From an episode's first observation to its end. A success that the operator had a hand in is none."""
    steps = operator_steps = 0
    while True:
        observation, reward, terminated, truncated, info = env.step(act(observation))
        steps, operator_steps = steps + 1, operator_steps + int(info["operator"])
        if terminated or truncated:
            return Trial(reward > 0 and not operator_steps, steps, operator_steps)

"""Measuring a skill in simulation as a robot would run it: through the workcell's environment and its safety."""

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
    results = list(tracked("judging", (_trial(env, act, each) for each in seeds), episodes, progress))
    summary = summarise(results, TASK.period_s)
    del summary["intervention_rate"]
    return summary | {"steps": sum(trial.steps for trial in results)}


def _trial(env: SkillEnv, act: Act, seed: int) -> Trial:
    observation, _ = env.reset(seed=seed)
    steps = 0
    while True:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        steps += 1
        if terminated or truncated:
            return Trial(reward > 0, steps, operator_steps=0)

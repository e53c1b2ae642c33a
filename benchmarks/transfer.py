"""Steps to a steady 90 %, with sources and without. Example: python benchmarks/transfer.py run nut itn none --seeds 3

Every method has the same reward, algorithm and settings. Finished runs are reused, and several copies share the work.
Delete runs/benchmarks/transfer after any change.
"""

import json
import math
import time
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
import typer
from filelock import FileLock, Timeout
from harness import RUNS, report
from scipy.stats import bootstrap

from rohil.skills.learning import network_for
from rohil.skills.practice import experience_of
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.skills.baselines import SkillArray, clone_nearest, source_action
from rohil_policies.skills.column import Column
from rohil_policies.skills.sb3 import BatchedVecEnv
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.training import BENCHES, ROUND_STEPS, Trainer
from rohil_policies.skills.trials import success_rate, trials
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_sim.assembly.rewards import written_reward
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import KITS

LEVEL, EPISODES, IN_A_ROW = 0.9, 50, 3
GROWTH = 1.15
"""From one checkpoint to the next, but at least a round."""
RESULTS = RUNS / "transfer"
PEG_SKILLS = ("peg_pick", "peg_place", "peg_insert")


class Problem(NamedTuple):
    job: Job
    sources: tuple[str, ...]


PICK_PLACE = Job(KITS["m16"], ("pick", "place"))
PICK_PLACE_INSERT = Job(KITS["round"], ("pick", "place", "insert"))
PROBLEMS = {
    "nut": Problem(PICK_PLACE, ("nut_pick", "nut_place")),
    "peg": Problem(PICK_PLACE_INSERT, PEG_SKILLS),
    "unknown-step": Problem(PICK_PLACE_INSERT, PEG_SKILLS[:2]),
    "square-peg": Problem(Job(KITS["square"], PICK_PLACE_INSERT.actions), PEG_SKILLS),
    "tight-peg": Problem(Job(KITS["tight"], PICK_PLACE_INSERT.actions), PEG_SKILLS),
    "nut-from-pick": Problem(PICK_PLACE, ("nut_pick",)),
    "nut-from-place": Problem(PICK_PLACE, ("nut_place",)),
    "nut-from-peg-pick": Problem(PICK_PLACE, ("peg_pick",)),
    "nut-from-peg-place": Problem(PICK_PLACE, ("peg_place",)),
    "nut-from-peg": Problem(PICK_PLACE, PEG_SKILLS[:2]),
}
app, space = typer.Typer(), SkillSpace()
torch.set_num_threads(1)


def itn(problem: Problem, seed: int, variant: str = "itn") -> Column:
    return network_for(space, problem.job, [space.get(name) for name in problem.sources], seed, variant)


def fsat(problem: Problem, seed: int) -> Column:
    """It sees the new task's states by chaining the sources, and is not charged for those steps."""
    envs, states, actions = AssemblyBatch(problem.job, 25), [], []
    target = [trial.observations for trial in trials(envs, chained(problem, envs), EPISODES, seed)]
    for source, skill in zip(itn(problem, seed).given, map(space.get, problem.sources), strict=True):
        states.append(experience_of(source.network, Job(KITS[skill.kit], skill.actions), seed).on_the_way)
        actions.append(source.network.act(states[-1]))
    network = network_for(space, problem.job, [], seed)
    clone_nearest(network, np.concatenate(states), np.concatenate(actions), np.concatenate(target))
    return network


def chained(problem: Problem, envs: AssemblyBatch):
    """Each source in turn, until the scene's own predicate says that its step is done."""
    sources, stage = itn(problem, 0).given, np.zeros(envs.num_envs, int)
    goals = [space.get(name).actions[-1] for name in problem.sources]

    def act(observations: np.ndarray) -> np.ndarray:
        stage[envs.elapsed == 0] = 0
        for index, goal in enumerate(goals[:-1]):
            stage[(stage == index) & envs.facts.done(goal)[:, 0]] += 1
        return np.choose(stage[:, None], [source_action(source, observations) for source in sources])

    return act


def measure(problem: Problem, method: str, seed: int, limit: int, reward=written_reward, judged: bool = False) -> dict:
    started, (name, _, algorithm) = time.process_time(), method.partition("+")
    envs, checks = AssemblyBatch(problem.job, BENCHES, reward=reward), AssemblyBatch(problem.job, 10)
    if name == "h-drln":
        envs, checks = (SkillArray(each, itn(problem, seed).given) for each in (envs, checks))
        network = Column(*envs.single_observation_space.shape, *envs.single_action_space.shape)
    elif name == "none":
        network = network_for(space, problem.job, [], seed)
    else:
        network = fsat(problem, seed) if name == "fsat" else itn(problem, seed, name)
    trainer = Trainer(network, BatchedVecEnv(envs), episode_seed("practise", seed), algorithm or "ppo")
    curve, streak = {}, []
    while len(streak) < IN_A_ROW and (streak or trainer.steps < limit):
        due = max(trainer.steps + ROUND_STEPS, GROWTH * trainer.steps - ROUND_STEPS / 2) if curve else 0
        while trainer.steps < due:
            trainer.train_round()
        starts = episode_seed("steady", seed, trainer.steps)
        curve[trainer.steps] = rate = round(success_rate(checks, network.act, EPISODES, starts, LEVEL), 2)
        streak = [*streak, trainer.steps] if rate >= LEVEL else []
    steps, seconds = streak[0] if streak else trainer.steps, round(time.process_time() - started)
    final = {"success_rate": success_rate(AssemblyBatch(problem.job, 50), network.act, 200, seed)} if judged else {}
    return {"steps": steps, "reached": bool(streak), "seconds": seconds, "curve": curve} | final


@app.command()
def run(problem: str, methods: list[str], seeds: int = 10, first_seed: int = 1, limit: int = 300_000) -> None:
    """Methods: itn, none, paper, nia, dfs, h-drln, fsat. Add +a2c for the paper's algorithm."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    for seed, method in product(range(first_seed, first_seed + seeds), methods):
        path = RESULTS / f"{problem}.{method}.{seed}.json"
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0):
                if not path.exists():
                    path.write_text(json.dumps(result := measure(PROBLEMS[problem], method, seed, limit)))
                    report(path.stem, **result)
        except Timeout:
            continue


@app.command()
def chaining(problems: list[str]) -> None:
    for name in problems:
        envs = AssemblyBatch(PROBLEMS[name].job, 50)
        report(f"{name}.chaining", success_rate=success_rate(envs, chained(PROBLEMS[name], envs), 200, seed=1))


@app.command()
def table() -> None:
    """The mean with its 95 % bootstrap interval. A run that never got there counts with the steps that it had."""
    for group in sorted({path.stem.rpartition(".")[0] for path in RESULTS.glob("*.json")}):
        runs = [json.loads(path.read_text()) for path in RESULTS.glob(f"{group}.*.json")]
        steps = [each["steps"] for each in runs]
        spread = {"range": [min(steps), max(steps)]}
        if len(steps) > 3 and np.ptp(steps):
            interval = bootstrap([steps], np.mean, method="percentile", rng=0).confidence_interval
            spread["interval"] = [math.floor(interval.low), math.ceil(interval.high)]
        unfinished = sum(not each["reached"] for each in runs)
        report(group, seeds=len(runs), mean_steps=round(np.mean(steps)), **spread, never_reached=unfinished)


if __name__ == "__main__":
    app()

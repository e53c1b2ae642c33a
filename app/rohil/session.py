"""What the actor does in each mode. The same code runs in one process and in the actor node."""

import hashlib
import json
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from scipy.special import expit

from rohil.plan import CLASSIFIER_FILE, Plan
from rohil.progress import RecentRates, console, progress
from rohil.runs import Run, timestamp
from rohil.video import Video
from rohil_policies.classifier import Classifier
from rohil_policies.compute import CPU
from rohil_policies.data.board import Board
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.actor import Actor, LearnerLink
from rohil_policies.hil.evaluation import Trial, summarise, trials
from rohil_policies.hil.features import Layout
from rohil_policies.hil.policy import Policy
from rohil_sim.lighting.conditions import Lighting
from rohil_workcell.control import Workcell
from rohil_workcell.env import Observation, WorkcellEnv, action_space, observation_space
from rohil_workcell.files import write_atomically
from rohil_workcell.task import Task

EVALUATION_EPISODES = 50
FILMED_EPISODES = 10

Result = dict[str, Any]


def layout_of(task: Task) -> Layout:
    return Layout.of(observation_space(task), action_space(task), gripper=task.gripper)


def make_env(task: Task, cell: Workcell) -> WorkcellEnv:
    if not (folder := task.reward.classifier_in_use):
        return WorkcellEnv(task, cell)
    classifier = Classifier.read(folder / CLASSIFIER_FILE, layout_of(task))

    def judge(observation: Observation) -> bool:
        logit = classifier.logit(observation)
        if cell.spectator:
            cell.spectator.judged(float(expit(logit)), float(expit(classifier.threshold)))
        return bool(logit > classifier.threshold)

    return WorkcellEnv(task, cell, judge)


def episode_bytes(task: Task) -> int:
    """The most that an episode's file can take. A pixel has three bytes of colour and two of depth."""
    header, small_arrays = 16_384, 512
    step = small_arrays + sum(5 * view.size**2 + small_arrays for view in task.cameras.values())
    return header + (task.episode_steps + 1) * step


def judged_by_scene(plan: Plan) -> Plan:
    return plan.model_copy(update={"task": plan.task.judged_by_scene()})


def train(plan: Plan, cell: Workcell, learner: Callable[[], LearnerLink], device: torch.device = CPU) -> Result:
    """Record the missing demonstrations and then, in mode train, teach."""
    started, run = time.monotonic(), RunFolder(plan.run)
    console.print(f"run: {plan.run}")
    with run.locked("actor"), make_env(plan.task, cell) as env:
        actor = Actor(env, run, plan.training, layout_of(plan.task), episode_bytes(plan.task), device)
        wanted = plan.episodes if plan.mode == "record" and plan.episodes else plan.task.demonstrations
        with progress("demonstrations", wanted, actor.tally.demonstrations) as show:
            actor.demonstrate(wanted, lambda _: show(actor.tally.demonstrations, ""))
        updates = 0
        if plan.mode == "train":
            updates = teach(run, actor, learner(), plan.steps, plan.stepped, plan.task.period_s)
    seconds = round(time.monotonic() - started, 1)
    return {"run": str(plan.run), **asdict(actor.tally), "updates": updates, "seconds": seconds}


def teach(run: RunFolder, actor: Actor, learner: LearnerLink, steps: int, lockstep: bool, period_s: float) -> int:
    recent, board = RecentRates(), Board(run.tensorboard, "actor")
    with progress("steps", steps, actor.tally.steps) as show:

        def report(episode: Episode) -> None:
            trial = Trial.of(episode)
            rates = recent.add(trial.succeeded, trial.operator_steps / trial.steps, actor.policy_updates)
            own = {"seconds": trial.steps * period_s, "policy_updates": actor.policy_updates}
            board.add("episode", rates | own, actor.tally.steps)
            line = "success {success:.0%}  intervention {intervention:.0%}  {updates_per_s:.0f} updates/s"
            show(actor.tally.steps, line.format(**rates))

        actor.teach(learner, steps, lockstep, report)
    return learner.weights().updates


def evaluate(plan: Plan, cell: Workcell, relight: Callable[[Lighting, float], None] | None = None) -> Result:
    """Run the checkpoint and write a report. Ctrl-C ends it early, with the trials so far.

    A set of lights needs `relight`: they take turns, so the first trials, which are filmed, show them all.
    """
    if plan.task.reward.source == "button" and not plan.attended:
        plan = judged_by_scene(plan)
    run, results = RunFolder(plan.run), list[Trial]()
    checkpoint = run.checkpoint(plan.checkpoint)
    plan = plan.model_copy(update={"checkpoint": int(checkpoint.stem)})
    policy = Policy.from_checkpoint(checkpoint, plan.training.recipe, layout_of(plan.task))
    total = plan.episodes or (None if plan.mode == "deploy" else EVALUATION_EPISODES)
    report = run.reports / f"{timestamp()}-step{plan.checkpoint}-seed{plan.seed}-{secrets.token_hex(3)}.json"
    filming = bool(plan.task.cameras) and plan.mode != "deploy"
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # However it ends, robot time is not thrown away.
        stack.callback(_write_report, report, plan, _elsewhere(plan), results)
        env = stack.enter_context(make_env(plan.task, cell))
        video = stack.enter_context(Video(report.with_suffix(".mp4"), plan.task))
        show = stack.enter_context(progress("trials", total))
        episodes = trials(env, policy, plan.seed, cell.scene if plan.stepped and plan.mode != "deploy" else None)
        for light in islice(cycle([*plan.lights] or [""]), total):
            if light and relight:
                relight(plan.lights[light], plan.shift)
            episode = next(episodes)
            results.append(Trial.of(episode, light or None))
            if filming and len(results) <= FILMED_EPISODES:
                video.add(episode)
            show(len(results), f"{sum(trial.succeeded for trial in results)} succeeded")
    if not results:
        raise KeyboardInterrupt
    files = {"report": str(report), "video": str(video.path) if filming else None}
    lit = {"lighting": plan.lighting, "shift": plan.shift} if plan.lights else {}
    return summarise(results, plan.task.period_s) | lit | {"checkpoint": plan.checkpoint} | files


def _write_report(path: Path, plan: Plan, elsewhere: str, results: list[Trial]) -> None:
    if results:
        conditions: Result = {"version": 1, "robot": plan.robot, "checkpoint": plan.checkpoint, "seed": plan.seed}
        conditions |= {"lighting": plan.lighting, "shift": plan.shift, "elsewhere": elsewhere}
        content = conditions | summarise(results, plan.task.period_s) | {"trials": list(map(asdict, results))}
        write_atomically(path, json.dumps(content).encode())


def _elsewhere(plan: Plan) -> str:
    """Empty on the run's own bench and task, and otherwise a short name for the pair. The reward does not count."""
    tried, own = (
        (setup.bench.model_dump_json() + setup.task.model_dump_json(exclude={"reward"})).encode()
        for setup in (plan, Run.open(plan.run))
    )
    return "" if tried == own else hashlib.sha256(tried).hexdigest()[:6]

"""Robot steps, operator's steps and processor time until a policy is steady.

    python benchmarks/race.py run default usb_insertion 1

A policy is steady from the first of three checks in a row at which it succeeds, unaided, in 38 of 40 new trials.
"""

import json
import os
import shutil
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from statistics import fmean, median
from typing import Literal

from rohil import ONE_THREAD

os.environ.update(ONE_THREAD)

import numpy as np
import typer
from harness import RUNS, report

from rohil.arguments import Arguments
from rohil.devices import build_world, open_workcell
from rohil.plan import make_plan
from rohil.session import layout_of, make_env
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import read_arrays
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.evaluation import trials
from rohil_policies.hil.features import Featurizer
from rohil_policies.hil.learner import Learner
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import RECIPES
from rohil_sim.operator import MISS_M, TREMOR, ScriptedOperator
from rohil_workcell.devices import Button, Role
from rohil_workcell.pose import Pose

CHECK_STEPS, CHECKS, TRIALS, FAILURES_ALLOWED = 250, 3, 40, 2
LATER_S, SHAKIER = 0.3, 2
Entrant = Literal["default", "hil-serl", "hg-dagger", "careless", "five"]
app = typer.Typer()


class CarelessTeleop:
    """The scripted operator, 0.3 s later and with twice the tremor. One second in five, they aim 4 to 45 mm off."""

    def __init__(self, world, task, seed: int) -> None:
        self._world, self._operator = world, ScriptedOperator(task, seed)
        self._rng, self._second = np.random.default_rng([seed, 1]), round(1 / task.period_s)
        self._sights, self._ticks = deque(maxlen=1 + round(LATER_S / task.period_s)), 0

    def read(self, cue):
        if cue.role not in (Role.DEMONSTRATE, Role.SUPERVISE):
            self._sights.clear()
        if self._ticks % self._second == 0:
            bearing, off_m = self._rng.uniform(0, 2 * np.pi), np.exp(self._rng.uniform(*np.log(MISS_M)))
            off_m *= self._rng.random() < 0.2
            self._miss = Pose.from_vector([off_m * np.cos(bearing), off_m * np.sin(bearing), 0, 0, 0, 0])
        self._ticks += 1
        self._sights.append(self._world.sight())
        late = self._sights[0]
        given = self._operator.respond(cue.role, replace(late, fixture=late.fixture @ self._miss))
        tremor = self._rng.normal(0, TREMOR * np.sqrt(SHAKIER**2 - 1), 6) * (Button.HOLD in given.buttons)
        return replace(given, twist=(given.twist + tremor).clip(-1, 1))


class Finished(Exception):
    pass


def check(env, world, policy: Policy, seed: int) -> dict:
    """It stops once it has failed."""
    seconds, failures = [], 0
    world.restart(seed)
    for episode in trials(env, policy, seed, world):
        seconds += [len(episode) * env.task.period_s] * episode.succeeded
        failures += not episode.succeeded
        if failures > FAILURES_ALLOWED or len(seconds) + failures == TRIALS:
            break
    cycle = round(fmean(seconds), 2) if seconds else None
    return {"passed": failures <= FAILURES_ALLOWED, "successes": len(seconds), "failures": failures, "seconds": cycle}


@app.command()
def run(entrant: Entrant, task: str, seed: int, limit: int = 6000, device: str = "cpu") -> None:
    """One run, to at most `limit` online steps. Each check is written as it comes. Its own time is not counted."""
    path = RUNS / "race" / f"{task}-{entrant}-{device}-{seed}"
    shutil.rmtree(path, ignore_errors=True)
    plan = make_plan(Arguments(task=task, run=path, seed=seed, recipe=entrant if entrant in RECIPES else None))
    folder, layout, world, checks = RunFolder(path), layout_of(plan.task), build_world(plan), []
    judging = build_world(plan)
    judging.sees_depth = False
    with open_workcell(plan, world=world) as (cell, _), open_workcell(plan, world=judging) as (judges_cell, _):
        if entrant == "careless":
            cell = replace(cell, teleop=CarelessTeleop(world, plan.task, seed))
        uncounted, chosen, shown = time.process_time(), choose_device(device), []
        actor = Actor(make_env(plan.task, cell), folder, plan.training, layout, device=chosen)
        actor.demonstrate(5 if entrant == "five" else plan.task.demonstrations, lambda it: shown.append(len(it)))
        learner, judges_env = Learner(folder, plan.training, layout, chosen), make_env(plan.task, judges_cell)
        own = {"task": task, "entrant": entrant, "seed": seed, "device": device, "demonstration_steps": sum(shown)}
        own["demonstration_seconds"] = round(fmean(shown) * plan.task.period_s, 2)

        def after_episode(_) -> None:
            nonlocal uncounted
            if actor.tally.steps < CHECK_STEPS * (len(checks) + 1):
                return
            started, tally = time.process_time(), actor.tally
            policy = Policy(Featurizer(plan.training.recipe, layout, read_arrays(folder.features, "features")))
            policy.load(learner.weights().arrays)
            spent = {
                "steps": tally.steps,
                "operator_steps": tally.intervention_steps,
                "cpu_seconds": round(started - uncounted),
            }
            checks.append(spent | check(judges_env, judging, policy, 1000 * seed + len(checks)))
            uncounted += time.process_time() - started
            finished = outcome(checks)["steady"] or (tally.steps >= limit and not checks[-1]["passed"])
            path.with_suffix(".json").write_text(json.dumps(own | {"checks": checks, "finished": finished}))
            if finished:
                raise Finished

        with suppress(Finished):
            actor.teach(learner, 2 * limit + CHECKS * CHECK_STEPS, True, after_episode)
    report("race", **own, **outcome(checks))


def outcome(checks: list[dict]) -> dict:
    """A run that was never steady counts with what it had spent at its last failed check, which is a bound."""
    last = checks[-CHECKS:]
    if len(last) == CHECKS and all(each["passed"] for each in last):
        return last[0] | {"steady": True, "seconds": last[-1]["seconds"]}
    return next((each for each in checks[::-1] if not each["passed"]), checks[0]) | {"steady": False}


@app.command()
def table() -> None:
    """The median and the range over the seeds."""
    runs = [json.loads(path.read_text()) for path in sorted((RUNS / "race").glob("*.json"))]
    for name, group in groupby((it for it in runs if it["finished"]), itemgetter("task", "entrant", "device")):
        seeds = [each | outcome(each["checks"]) for each in group]
        keys = ("steps", "operator_steps", "cpu_seconds", "seconds", "demonstration_seconds", "demonstration_steps")
        values = {key: [each[key] for each in seeds if each[key] is not None] for key in keys}
        figures = {key: [median(found), min(found), max(found)] for key, found in values.items() if found}
        report("race", of=name, seeds=len(seeds), steady=sum(it["steady"] for it in seeds), **figures)


if __name__ == "__main__":
    app()

"""Running one episode of a stored skill on a workcell, simulated or real."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rohil.policy import load_policy
from rohil.runs import Run
from rohil.session import make_env
from rohil.skills.acting import stored_network
from rohil.skills.choosing import job_of
from rohil.skills.judging import play
from rohil.skills.memory import BenchMemory, fingerprint
from rohil.skills.narration import Narrator, ask
from rohil.skills.plan import SkillPlan, check_served
from rohil.skills.requests import Running
from rohil.skills.sightings import Sightings
from rohil.skills.slow import SLOWDOWN, slowed
from rohil.skills.starts import check_fingers, check_layout, is_shut
from rohil_policies.hil.evaluation import Trial
from rohil_policies.hil.rollout import episode_seed, rollout
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress
from rohil_workcell.assembly.env import Objects, SkillEnv
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.control import Workcell
from rohil_workcell.devices import ArmCommand, Button, Outcome
from rohil_workcell.errors import RohilError
from rohil_workcell.task import Task

OPEN_FINGERS, OPENING_STEPS = np.array([0, 0, 0, 0, 1.0]), 7
CONFIRM = "it succeeded; hold H and press Y to let it run at full speed from now on, or Enter to keep it slow"

Stage = Callable[[Job, int, Running], None]
"""Sets a simulated bench up, from a seed."""


class Executed(NamedTuple):
    trial: Trial
    report: dict[str, Any]
    """Its `error` is empty only after a success."""


class Executor:
    def __init__(self, plan: SkillPlan, cell: Workcell, markers: Objects, stage: Stage | None = None) -> None:
        self._plan, self._cell, self._markers, self._stage = plan, cell, markers, stage
        self._space, self._memory = SkillSpace(plan.space), BenchMemory(plan)

    def execute(self, skill: Skill, asked: Running, progress: Progress) -> Executed:
        """However it ends, the arm holds, with its fingers as they are."""
        folder, real = self._space.folder_of(skill), self._plan.robot == "real"
        asked.check_fits(skill, real)
        job = job_of(skill, asked.kit) if skill.scene else None
        task = TASK if job else Run.open(folder).task
        check_served(skill, task, self._plan.task)
        kit = job.kit.name if job else ""
        slow = real and not self._memory.is_confirmed(model := fingerprint(folder, kit))
        label = skill.name + f" ({kit})" * bool(kit) + f", a first run at 1/{SLOWDOWN} speed" * slow
        narrator = Narrator(self._cell, label, (job or task).episode_steps, progress)
        cell = replace(self._cell, teleop=narrator, spectator=narrator)
        moving = slowed(cell) if slow else cell
        try:
            if job:
                trial = self._assemble(job, folder, asked, moving, SLOWDOWN if slow else 1)
            else:
                trial = _run_taught(task, folder, asked, moving)
            failure = "" if trial.succeeded else f"{skill.name} did not succeed: {self._why_not(trial)}"
            self._tell(trial, task)
            if slow and trial.succeeded and _is_confirmed(cell, task):
                self._memory.confirm(model)
        finally:
            cell.arm.command(ArmCommand())
        result = {"skill": skill.name, "kit": kit, "succeeded": trial.succeeded, "steps": trial.steps, "slow": slow}
        return Executed(trial, result | {"error": failure})

    def _assemble(self, job: Job, folder: Path, asked: Running, cell: Workcell, slowdown: int) -> Trial:
        network, sightings = stored_network(job, folder), self._find_objects(job, asked, cell)
        env = SkillEnv(job, cell, sightings, cell.scene.succeeded if cell.scene else None, slowdown)
        observation, _ = env.reset()
        if is_shut(sightings.hand()) and job.actions[0] in ("pick", "screw"):
            observation = _open_fingers(env)
        check_fingers(job, sightings.hand())  # Much can change while GO is awaited.
        check_layout(job, sightings.hand(), sightings.poses())
        sightings.under_way, succeeded = True, False
        try:
            trial = play(env, network.act, observation)
            succeeded = trial.succeeded
            return trial
        finally:
            env.close()
            self._memory.leave(sightings.left_by(env.tracker, succeeded))

    def _find_objects(self, job: Job, asked: Running, cell: Workcell) -> Sightings:
        """Whatever is refused here is refused before the arm is armed."""
        if self._stage:
            self._stage(job, episode_seed("execute", asked.seed), asked)
            if not asked.in_place:
                self._memory.leave(None)
        cell.clock.wait_period()  # News has piled up while the skill was loaded.
        marked = (*job.part_names, *job.fixture_names) if self._stage else self._plan.bench.markers
        sightings = Sightings(job, cell, self._markers, marked, self._memory.left(job.kit.name))
        check_fingers(job, sightings.hand())
        sightings.teach_the_rest()
        check_layout(job, sightings.hand(), sightings.poses())
        return sightings

    def _why_not(self, trial: Trial) -> str:
        helped = "the operator took over" if trial.operator_steps else ""
        return self._cell.arm.state().fault or helped or f"it ended after {trial.steps} steps"

    def _tell(self, trial: Trial, task: Task) -> None:
        if self._cell.spectator:
            seconds = trial.steps * task.period_s
            self._cell.spectator.ended(Outcome(False, trial.succeeded, trial.steps, trial.operator_steps, seconds))


def _open_fingers(env: SkillEnv) -> np.ndarray:
    """Returns the first observation of the episode proper."""
    for _ in range(OPENING_STEPS):
        _, _, terminated, truncated, info = env.step(OPEN_FINGERS)
        if terminated or truncated:
            raise RohilError(f"it ended while the fingers opened: {info['fault'] or 'the operator ended it'}")
    return env.reset()[0]


def _is_confirmed(cell: Workcell, task: Task) -> bool:
    """Y alone may be a late verdict, so it takes two keys."""
    while True:
        pressed = ask(cell, task, CONFIRM, {Button.SUCCESS, Button.FAILURE, Button.GO})
        if pressed != {Button.SUCCESS}:
            return pressed == {Button.SUCCESS, Button.HOLD}


def _run_taught(task: Task, folder: Path, asked: Running, cell: Workcell) -> Trial:
    with make_env(task.judged_by_scene() if cell.scene else task, cell) as env:
        episode = rollout(env, load_policy(folder), "watch", episode_seed("evaluate", asked.seed))
    if episode is None:
        raise RohilError("the operator discarded the episode")
    return Trial.of(episode)

"""A lifelong run from start to end, in a folder from which it resumes."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from rohil.lifelong.environments import job_of, open_envs
from rohil.lifelong.record import STATE, Asked, Evaluation, History, Known, Record, Turn, claim
from rohil.lifelong.sequence import SequenceTask
from rohil.lifelong.switches import plan_switches
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.language.client import LanguageModel, Server
from rohil_policies.lifelong.facts import probe
from rohil_policies.lifelong.methods import METHODS
from rohil_policies.lifelong.network import MAX_TASKS
from rohil_policies.lifelong.playing import Arena
from rohil_policies.lifelong.sequential import Sequential, Weights
from rohil_policies.lifelong.spaces import Spaces, join
from rohil_policies.lifelong.turns import evaluate, take_turn
from rohil_policies.skills.retrieval.sbert import Vectors
from rohil_policies.work import Progress
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.errors import InputError
from rohil_workcell.files import remove_partials

JUDGING_ENVS, JUDGING_BENCHES = 4, 25
INHERITED = ("width", "tell_task", "unroll")
"""The settings that a stored policy and its replay depend on."""


def run_sequence(
    path: Path,
    asked: Asked,
    progress: Progress,
    simulator: Simulator = MUJOCO,
    server: Server | None = None,
) -> Record:
    if path.exists() and not Record.exists(path) and (not path.is_dir() or any(path.glob("[!.]*"))):
        raise InputError(f"{path}: not a lifelong run, and not empty; name a new folder")
    if Record.exists(path) and (path / STATE).exists() and (record := Record.open(path)).finished:
        claim(path, asked)
        return record
    with ExitStack() as stack:
        lesson = _Lesson(asked, simulator, stack)
        path.mkdir(parents=True, exist_ok=True)
        stack.enter_context(RunFolder(path).locked("lifelong"))
        claim(path, asked)
        remove_partials(path)
        record, learner = lesson.resume(path) if (path / STATE).exists() else lesson.start(path)
        model = LanguageModel(path / "replies", server) if asked.model else None
        lesson.teach(record, learner, plan_switches(record, model), progress)
    return record


def learner_of(record: Record, device: torch.device, stored: Record | None = None) -> Sequential:
    """With the networks and replay of `stored`, if that is given."""
    torch.manual_seed(record.asked.seed)
    learner = METHODS[record.asked.method].learner(record.history.spaces, record.asked.sequence.training).to(device)
    try:
        if stored:
            learner.restore(stored.learner_arrays())
    except (KeyError, RuntimeError):
        raise InputError(f"{(stored or record).path / STATE}: its networks do not fit its settings") from None
    choices = torch.tensor([each.choices for each in record.history.known])
    for network in learner.networks():
        network.choices[: len(choices)] = choices
    return learner


class _Lesson:
    """Making one opens every environment, so whatever is wrong with a task is named before anything is written."""

    def __init__(self, asked: Asked, simulator: Simulator, stack: ExitStack) -> None:
        self._asked, self._simulator, self._settings = asked, simulator, asked.sequence.training
        self._device = choose_device(simulator.device)
        self._judges, self._spaces = {}, dict[str, Spaces]()
        for task in asked.sequence.tasks:
            env = task.evaluated_on or task.env
            envs = min(JUDGING_BENCHES if job_of(task, env) else JUDGING_ENVS, self._settings.episodes)
            self._judges[task.name] = stack.enter_context(closing(open_envs(task, env, envs, simulator)))
            self._spaces[task.name] = self._spaces_of(task)
        self._joined = join(self._spaces)

    def start(self, path: Path) -> tuple[Record, Sequential]:
        source = self._source()
        spaces = source.history.spaces if source else self._joined
        history = History(spaces=spaces, known=list(source.history.known) if source else [])
        history.before = source.history.last_task if source else None
        tasks, weighted = self._asked.sequence.tasks, METHODS[self._asked.method].weighted_by == "functions"
        texts = Vectors().keep([task.description for task in tasks]) if weighted else np.empty(0)
        for index, task in enumerate(tasks):
            choices, facts = self._spaces[task.name].actions, None
            if weighted:
                with closing(open_envs(task, task.env, JUDGING_ENVS)) as envs:
                    facts = probe(Arena(envs, spaces, 0, task.name, self._device), texts[index], choices)
            at = history.names.index(task.name) if task.name in history.names else len(history.known)
            history.known[at : at + 1] = [Known(task=task, choices=choices, facts=facts)]
        if len(history.known) > MAX_TASKS:
            raise InputError(f"one policy holds at most {MAX_TASKS} tasks, and this would be {len(history.known)}")
        record = Record(path, self._asked, history)
        return record, learner_of(record, self._device, source)

    def resume(self, path: Path) -> tuple[Record, Sequential]:
        record = Record.open(path)
        self._check_fits(record)
        return record, learner_of(record, self._device, record)

    def teach(self, record: Record, learner: Sequential, weights: Sequence[Weights | None], progress: Progress) -> None:
        history = record.history
        history.untrained = history.untrained or self._evaluation(record, learner, 0)
        for number in range(len(history.turns), len(record.schedule)):
            history.turns.append(self._turn(record, learner, number, weights[number], progress))
            record.save(learner.to_arrays())

    def _turn(
        self, record: Record, learner: Sequential, number: int, weights: Weights | None, progress: Progress
    ) -> Turn:
        history, settings, task = record.history, self._settings, record.schedule[number]
        batch_steps = settings.envs * settings.unroll
        batches = max(round(task.effort * settings.steps / batch_steps), 1)
        stage, before = f"{number + 1}/{len(record.schedule)} {task.name}", history.evaluations[-1].steps
        seed, evaluations, seconds = episode_seed("turn", self._asked.seed, number), [], 0.0
        progress(stage, 0, batches)
        with closing(open_envs(task, task.env, settings.envs, self._simulator)) as envs:
            arena, started = self._arena(history, task, envs), time.monotonic()
            pauses = take_turn(
                learner, arena, batches, weights or Weights(), seed, lambda done: progress(stage, done, batches)
            )
            for played in pauses:
                seconds += time.monotonic() - started
                evaluations.append(self._evaluation(record, learner, before + played * batch_steps))
                started = time.monotonic()
        replay_mb = sum(each.nbytes for each in learner.replays) / 1e6
        return Turn(
            task=task.name, weights=weights, evaluations=evaluations, training_seconds=seconds, replay_mb=replay_mb
        )

    def _arena(self, history: History, task: SequenceTask, envs: VectorEnv) -> Arena:
        return Arena(envs, history.spaces, history.names.index(task.name), task.name, self._device)

    def _evaluation(self, record: Record, learner: Sequential, steps: int) -> Evaluation:
        history, seed, scores = record.history, episode_seed("lifelong", self._asked.seed), []
        for task in record.tasks:
            arena = self._arena(history, task, self._judges[task.name])
            scores.append(evaluate(learner, arena, seed, by_success=bool(job_of(task, task.evaluated_on or task.env))))
        return Evaluation(steps=steps, scores=tuple(scores))

    def _spaces_of(self, task: SequenceTask) -> Spaces:
        judged = self._judges[task.name]
        spaces = Spaces.of(task.name, judged.single_observation_space, judged.single_action_space)
        if task.evaluated_on:
            with closing(open_envs(task, task.env, 1)) as envs:
                trained = Spaces.of(task.name, envs.single_observation_space, envs.single_action_space)
            if trained != spaces:
                raise InputError(f"task {task.name}: it {trained}, but where it is evaluated it {spaces}")
        return spaces

    def _source(self) -> Record | None:
        if not self._asked.source:
            return None
        if not (source := Record.open(self._asked.source)).finished:
            raise InputError(f"{source.path}: it has turns left; finish it first")
        made_with = {key: getattr(source.asked.sequence.training, key) for key in INHERITED}
        given = {key: getattr(self._settings, key) for key in INHERITED} | {"method": self._asked.method}
        for key, value in (made_with | {"method": source.asked.method}).items():
            if value != given[key]:
                raise InputError(f"{source.path}: made with {key} {value}, not {given[key]}")
        self._check_fits(source)
        return source

    def _check_fits(self, record: Record) -> None:
        for name, own in self._spaces.items():
            if not record.history.spaces.holds(own):
                raise InputError(f"{record.path}: its policy {record.history.spaces}, but task {name} {own}")

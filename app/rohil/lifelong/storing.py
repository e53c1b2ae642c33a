"""A lifelong policy in the Skill Space: one skill for each assembly job that it knows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from rohil.lifelong.environments import job_of, open_envs
from rohil.lifelong.record import Known, Record
from rohil.lifelong.running import JUDGING_BENCHES, learner_of
from rohil.lifelong.sequence import SequenceTask
from rohil.skills.judging import judge
from rohil.skills.learning import GOOD_ENOUGH, JUDGED_EPISODES, card_for, other_basic_skills
from rohil.skills.practice import learn_when_due
from rohil_policies.compute import CPU
from rohil_policies.lifelong.network import Network
from rohil_policies.lifelong.playing import Arena
from rohil_policies.skills.card import Skill
from rohil_policies.skills.column import Column
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import save_network
from rohil_policies.work import Progress
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.errors import InputError


def new_cards(space: SkillSpace, tasks: list[SequenceTask], prefix: str) -> dict[str, Skill]:
    """By the name of each task that is an assembly job."""
    jobs = [(task, job) for task in tasks if (job := job_of(task, task.env))]
    cards = {task.name: card_for(job, f"{prefix}_{task.name}", task.description, []) for task, job in jobs}
    if not cards:
        raise InputError("--store takes assembly jobs, and the sequence has none")
    if all(card.name in space for card in cards.values()):
        raise InputError(f"{space.folder}: there are skills named {prefix}_...; choose another name")
    return cards


def store_skills(record: Record, space: SkillSpace, prefix: str, progress: Progress) -> Iterator[dict[str, Any]]:
    """Each is judged behind the safety layer first, and one that is not good enough is left out."""
    history, seed, learner = record.history, record.asked.seed, learner_of(record, CPU, record)
    cards = new_cards(space, [each.task for each in history.known], prefix)
    for index, known in enumerate(history.known):
        if not ((job := job_of(known.task, known.task.env)) and (card := cards[known.task.name]).name not in space):
            continue
        column = as_column(learner.player(_starts(record, known), index), index, job)
        rate, number = judge(job, column.act, JUDGED_EPISODES, seed, progress=progress)["success_rate"], None
        if rate >= GOOD_ENOUGH:
            learn_when_due(column, job, other_basic_skills(space, job), seed)
            measured = {"success_rate": rate, "episodes": JUDGED_EPISODES, "steps": history.evaluations[-1].steps}
            number = space.add(card.model_copy(update=measured), partial(save_network, network=column)).id
        yield {"name": card.name, "id": number, "success_rate": rate, "stored": number is not None}


@torch.no_grad()
def as_column(network: Network, task: int, job: Job) -> Column:
    """The same function, for one task: its shift joins the first layer's bias, and the padding is dropped."""
    size, told = job.observation_space.shape[0], network.told(torch.tensor(task))
    column = Column(size, network.spaces.actions, width=network.head.weight.shape[-1])
    critic = [each for each in column.critic if isinstance(each, torch.nn.Linear)]
    for tower, layers in ((network.actor, list(column.stages)), (network.critic, critic[:-1])):
        for depth, (own, given) in enumerate(zip(layers, tower.layers, strict=True)):
            weight, bias = given.parameters()
            own.load_state_dict(
                {"weight": weight if depth else weight[:, :size], "bias": bias + (not depth) * tower.shift(told)}
            )
    for own, head in ((column.head, network.head), (critic[-1], network.value_head)):
        own.load_state_dict({name: each[told, : own.out_features] for name, each in head.state_dict().items()})
    column.log_std.copy_(network.log_std[task])
    return column


def _starts(record: Record, known: Known) -> torch.Tensor:
    envs = open_envs(known.task, known.task.env, JUDGING_BENCHES)
    return Arena(envs, record.history.spaces, 0, known.task.name, CPU).reset(record.asked.seed)

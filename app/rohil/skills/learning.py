"""From source skills to a new, stored skill."""

from collections.abc import Sequence
from itertools import count

import torch

from rohil.skills.judging import judge, unwatched
from rohil.skills.practice import learn_when_due, practise
from rohil_policies.compute import choose_device
from rohil_policies.skills.card import Skill
from rohil_policies.skills.column import Column
from rohil_policies.skills.itn import Source, Transfer, Variant
from rohil_policies.skills.space import FIRST_USER_ID, SkillSpace
from rohil_policies.skills.storage import load_network, save_network
from rohil_policies.skills.training import Algorithm
from rohil_policies.work import Progress
from rohil_sim.assembly.batch import Reward
from rohil_sim.assembly.rewards import written_reward
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.facts import BLOCK_SIZE
from rohil_workcell.assembly.jobs import ACTION_SIZE, Job
from rohil_workcell.errors import InputError, RohilError
from rohil_workcell.files import validate

MAX_STEPS = 200_000
JUDGED_EPISODES, GOOD_ENOUGH = 50, 0.9


def learn(
    space: SkillSpace,
    job: Job,
    sources: Sequence[Skill],
    description: str,
    *,
    name: str | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    algorithm: Algorithm = "ppo",
    reward: Reward = written_reward,
    progress: Progress = unwatched,
    simulator: Simulator = MUJOCO,
) -> Skill:
    """`sources` are in order of execution. They need not cover every step of the job."""
    card, network = new_card(space, job, name, description, sources), network_for(space, job, sources, seed)
    limit = MAX_STEPS if max_steps is None else max_steps
    network.to(choose_device(simulator.device))
    steps = practise(network, job, seed, progress, limit, algorithm=algorithm, reward=reward, simulator=simulator)
    network.cpu()
    rate = judge(job, network.act, JUDGED_EPISODES, seed, progress=progress)["success_rate"]
    if rate < GOOD_ENOUGH:
        raise RohilError(
            f"after {steps} steps the skill succeeds in {rate:.0%} of {JUDGED_EPISODES} episodes, "
            "so it was not stored; allow more steps, or try another seed"
        )
    learn_when_due(network, job, other_basic_skills(space, job), seed)
    progress("storing", 0, 1)  # The last chance to cancel.
    measured = {"success_rate": rate, "episodes": JUDGED_EPISODES, "steps": steps}
    card = card.model_copy(update=measured | {"name": name or _free_name(space, job)})
    return space.add(card, lambda folder: save_network(folder, network))


def new_card(space: SkillSpace, job: Job, name: str | None, description: str, sources: Sequence[Skill]) -> Skill:
    card = card_for(job, name or _free_name(space, job), description, sources)
    if card.name in space:
        raise InputError(f"{space.folder}: there is a skill named {card.name}; choose another name")
    return card


def card_for(job: Job, name: str, description: str, sources: Sequence[Skill]) -> Skill:
    about = {"name": name, "description": description, "model": "network", "scene": job.kit.scene, "kit": job.kit.name}
    return validate(
        Skill, about | {"actions": job.actions, "sources": [skill.id for skill in sources]}, "the new skill"
    )


def network_for(space: SkillSpace, job: Job, sources: Sequence[Skill], seed: int, variant: Variant = "itn") -> Column:
    starts = [BLOCK_SIZE * job.pair_of[index] for index in _places_in(job, sources)]
    given = [Source(load_network(space.folder_of(skill)), start) for skill, start in zip(sources, starts, strict=True)]
    torch.manual_seed(seed)
    size = job.pairs * BLOCK_SIZE
    return Transfer(size, given, variant) if given else Column(size, ACTION_SIZE)


def other_basic_skills(space: SkillSpace, job: Job) -> list[tuple[Column, Job]]:
    """The shipped skills for the steps of the scene that `job` leaves out."""
    if job.pairs > 1:
        return []
    wanted = [(action,) for action in job.kit.actions if action not in job.actions]
    skills = [s for s in space.skills() if s.id < FIRST_USER_ID and s.scene == job.kit.scene and s.actions in wanted]
    return [(load_network(space.folder_of(skill)), Job(job.kit, skill.actions)) for skill in skills]


def _places_in(job: Job, sources: Sequence[Skill]) -> list[int]:
    """At which of the job's actions each source begins."""
    places, following = [], 0
    for skill in sources:
        if skill.model != "network":
            raise InputError(f"{skill.name} was taught from cameras, so it can be run but cannot be a source")
        length = len(skill.actions)
        fitting = [at for at in range(following, len(job.actions)) if job.actions[at : at + length] == skill.actions]
        if not fitting:
            raise InputError(f"{skill.name} does no remaining step of: {' '.join(job.actions)}")
        places.append(fitting[0])
        following = fitting[0] + length
    return places


def _free_name(space: SkillSpace, job: Job) -> str:
    names = (job.name if number == 1 else f"{job.name}_{number}" for number in count(1))
    return next(name for name in names if name not in space)

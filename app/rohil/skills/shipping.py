"""Remakes the skills that come with rohil: `python -m rohil.skills.shipping nut_bolt peg_hole`."""

import sys
from typing import NamedTuple

import torch

from rohil.progress import stages
from rohil.skills.judging import judge
from rohil.skills.learning import MAX_STEPS, card_for, network_for
from rohil.skills.practice import experience_of, practise
from rohil_policies.skills.card import Skill, write_card
from rohil_policies.skills.column import Column
from rohil_policies.skills.initiation import fit_initiation
from rohil_policies.skills.space import SHIPPED, SkillSpace
from rohil_policies.skills.storage import save_network
from rohil_policies.work import Progress
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import kit_for

SEED = 0
MIN_STEPS = 120 * 1024
"""Others build on these, so they practise beyond the first good check."""
JUDGED_EPISODES = 200


class Basic(NamedTuple):
    id: int
    description: str


BASIC = {
    "nut_pick": Basic(1, "Pick up the nut."),
    "nut_place": Basic(2, "Place the nut on the bolt."),
    "nut_screw": Basic(3, "Screw the nut down the bolt."),
    "peg_pick": Basic(4, "Pick up the peg."),
    "peg_place": Basic(5, "Place the peg over the hole."),
    "peg_insert": Basic(6, "Insert the peg into the hole."),
}


def remake(scene: str, progress: Progress) -> None:
    kit = kit_for(scene)
    jobs = [Job(kit, (action,)) for action in kit.actions]
    networks = [network_for(SkillSpace(), job, [], SEED) for job in jobs]
    steps = [practise(*each, SEED, progress, MAX_STEPS, MIN_STEPS) for each in zip(networks, jobs, strict=True)]
    seen = [experience_of(*each, SEED) for each in zip(networks, jobs, strict=True)]
    for index, (job, network) in enumerate(zip(jobs, networks, strict=True)):
        fit_initiation(network, seen[index], seen[:index], seen[index + 1 :])
        rate = judge(job, network.act, JUDGED_EPISODES, SEED, progress=progress)["success_rate"]
        measured = {"id": BASIC[job.name].id, "success_rate": rate, "episodes": JUDGED_EPISODES, "steps": steps[index]}
        _ship(card_for(job, job.name, BASIC[job.name].description, []).model_copy(update=measured), network)


def _ship(skill: Skill, network: Column) -> None:
    save_network(SHIPPED / skill.name, network)
    write_card(SHIPPED / skill.name, skill)
    print(f"{skill.name}: {skill.success_rate:.1%} of {skill.episodes} episodes, after {skill.steps} steps")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with stages() as shown:
        for name in sys.argv[1:]:
            remake(name, shown)

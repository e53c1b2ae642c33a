"""Between the assembly scenes' jobs and reward components."""

from collections.abc import Sequence
from typing import Any

from rohil.skills.choosing import job_in
from rohil_policies.rewards.components import Component, Pair, components_of
from rohil_workcell.assembly.jobs import MAX_PAIRS, Job
from rohil_workcell.assembly.kits import DEFAULT_KITS, Kit


def pair_of(kit: Kit) -> Pair:
    join: Any = kit.actions[-1]
    return Pair(kit.part, join, kit.fixture, MAX_PAIRS)


BUILT_IN = [pair_of(kit) for kit in DEFAULT_KITS.values()]


def components_in(job: Job) -> list[Component]:
    return [each for copy, run in enumerate(job.runs, 1) for each in components_of(pair_of(job.kit), run, copy)]


def job_for(components: Sequence[Component], kit: str | None) -> Job:
    """`components` are bound to `BUILT_IN`."""
    scenes = {scene for scene, usual in DEFAULT_KITS.items() if any(c.part.startswith(usual.part) for c in components)}
    return job_in(scenes, tuple(each.action for each in components), kit)

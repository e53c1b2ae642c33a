"""From what a person asks for to the skill that runs, or to what a new skill has to do."""

import re
import reprlib
from collections.abc import Callable
from typing import NamedTuple

from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import kit_for
from rohil_workcell.errors import InputError


class Found(NamedTuple):
    sources: list[Skill]
    """In order of execution."""
    scores: list[float]
    whole: Skill | None
    """The one skill that does all of the command."""


Search = Callable[[str], Found]


def sound_and_damaged(space: SkillSpace) -> tuple[list[Skill], list[str]]:
    """The skills that can be used, and what is wrong with each of the others."""
    damaged = space.damaged()
    return [skill for skill in space.skills() if skill.id not in damaged], list(damaged.values())


def job_of(skill: Skill, kit: str | None = None) -> Job:
    return Job(kit_for(str(skill.scene), kit or skill.kit), skill.actions)


def names_a_skill(space: SkillSpace, text: str) -> bool:
    """Or is meant to, as any number is."""
    return text.strip() in space or bool(re.fullmatch(r"[0-9]+", text.strip()))


def skill_to_run(space: SkillSpace, search: Search, text: str, kit: str | None = None) -> Skill:
    """`text` is a command, or a skill's name or number."""
    key = text.strip()
    if names_a_skill(space, key):
        return space.get(key)
    found = search(text)
    if found.whole:
        quoted = kit is None and key.casefold() == found.whole.description.casefold()
        return space.get((found.whole if quoted else _trained_on(kit, found.whole, space)).id)
    steps = ", ".join(skill.name for skill in _some(found.sources, text))
    raise InputError(f"no one skill does all of that; learn one from {steps} with `rohil skills learn`, or run each")


def job_to_learn(sources: list[Skill], text: str, kit: str | None = None) -> Job:
    if taught := [skill.name for skill in _some(sources, text) if skill.scene is None]:
        raise InputError(f"{taught[0]} was taught from pixels, and cannot be a source; run it by itself")
    actions = tuple(action for skill in sources for action in skill.actions)
    return job_in({str(skill.scene) for skill in sources}, actions, kit)


def job_in(scenes: set[str], actions: tuple[str, ...], kit: str | None) -> Job:
    if len(scenes) > 1:
        raise InputError(f"a skill works in one scene, and the command needs {' and '.join(sorted(scenes))}; split it")
    return Job(kit_for(min(scenes), kit), actions)


def _some(sources: list[Skill], text: str) -> list[Skill]:
    if not sources:
        raise InputError(f"no skill fits {reprlib.repr(text)}; `rohil skills list` shows what there is")
    return sources


def _trained_on(kit: str | None, skill: Skill, space: SkillSpace) -> Skill:
    """Words do not tell kits apart, so of the skills with these steps, the newest for this kit or the usual one."""
    if skill.scene is None:
        return skill
    wanted = kit_for(skill.scene, kit)
    alike = [other for other in space.skills() if (other.scene, other.actions) == (skill.scene, skill.actions)]
    return next((each for each in (skill, *reversed(alike)) if job_of(each).kit == wanted), skill)

"""Skill cards as messages, and retrieval for the nodes that do not hold its model."""

from typing import Any

from rohil_msgs import msg, srv

from rohil.skills.choosing import Found, Search
from rohil_nodes import topics
from rohil_nodes.clients import Caller
from rohil_nodes.process import Process
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError


def skill_message(skill: Skill) -> Any:
    return msg.Skill(kind=skill.kind, **skill.model_dump(mode="json", exclude={"version", "model"}, exclude_none=True))


def library_search(process: Process, space: SkillSpace) -> Search:
    find = Caller(process, topics.FIND_SKILLS)

    def search(text: str) -> Found:
        answer = find(srv.FindSkills.Request(text=text))
        if answer.error:
            raise InputError(answer.error.removeprefix("rohil: "))
        sources, whole = ([space.get(skill.id) for skill in each] for each in (answer.skills, answer.whole))
        return Found(sources, list(answer.scores), whole[0] if whole else None)

    return search

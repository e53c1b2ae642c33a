"""The skill server's services. This process neither moves nor learns, so nothing keeps a query waiting."""

import gc
from collections.abc import Callable
from typing import Any

import numpy as np

from rohil.progress import console
from rohil.skills.acting import Actions
from rohil.skills.choosing import sound_and_damaged
from rohil.skills.searching import searcher
from rohil.skills.taught import Adding, add_taught
from rohil_nodes import topics
from rohil_nodes.conversions import to_color
from rohil_nodes.goals import LATEST_CHECKPOINT, cause_of, given_fields, sole_server
from rohil_nodes.process import Process
from rohil_nodes.skill_messages import skill_message
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError
from rohil_workcell.files import validate

Fields = dict[str, Any]


class LibraryNode:
    def __init__(self, process: Process) -> None:
        self._space = SkillSpace(process.skill_plan.space)
        self._search, self._actions = searcher(self._space), Actions(self._space)
        topics.FIND_SKILLS.serve(process.node, _refusing(self._find))
        topics.LIST_SKILLS.serve(process.node, _refusing(self._list))
        topics.ADD_SKILL.serve(process.node, _refusing(self._add))
        topics.GET_ACTION.serve(process.node, _refusing(self._act))

    def _find(self, request: Any) -> Fields:
        found = self._search(request.text)
        whole = [skill_message(found.whole)] if found.whole else []
        return {"skills": list(map(skill_message, found.sources)), "scores": found.scores, "whole": whole}

    def _list(self, _request: Any) -> Fields:
        skills, damaged = sound_and_damaged(self._space)
        return {"skills": list(map(skill_message, skills)), "damaged": damaged}

    def _add(self, request: Any) -> Fields:
        asked = validate(Adding, given_fields(request, checkpoint=LATEST_CHECKPOINT), "request")
        return {"skill": skill_message(add_taught(self._space, asked))}

    def _act(self, request: Any) -> Fields:
        observation, views = np.array(request.observation, np.float32), list(map(_pixels, request.views))
        return {"action": self._actions(request.skill, observation, views, request.first).tolist()}


def _pixels(image: Any) -> np.ndarray:
    if image.encoding != "rgb8" or len(image.data) != 3 * image.height * image.width:
        raise InputError("a view must be an rgb8 image, with three bytes for each of its pixels")
    return to_color(image)


def _refusing(answer: Callable[[Any], Fields]) -> Callable[[Any], Fields]:
    def respond(request: Any) -> Fields:
        try:
            return answer(request)
        except Exception as error:
            return {"error": cause_of(error)}

    return respond


def main(process: Process) -> None:
    with sole_server(process, topics.SKILLS):
        LibraryNode(process)
        gc.freeze()  # A search of the language model's objects for garbage would stall a query.
        console.print(f"services: {topics.SKILLS}/find, list, add and act")
        process.spin_until(lambda: False)

"""The action that learns a skill. It works on simulations of its own, and never commands the arm."""

import os
from typing import Any

from rohil_msgs.action import LearnSkill

from rohil.skills.requests import Learning
from rohil_nodes import topics
from rohil_nodes.goals import given_fields, serve_goals
from rohil_nodes.process import Process
from rohil_nodes.skill_messages import library_search
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress
from rohil_workcell.files import validate

NICENESS = 10


def main(process: Process) -> None:
    os.nice(NICENESS)  # Queries and the control loop come first.
    space = SkillSpace(process.skill_plan.space)
    search = library_search(process, space)

    def learn(goal: Any, progress: Progress) -> dict[str, Any]:
        asked = validate(Learning, given_fields(goal, name="", kit="", reward="", algorithm="", max_steps=0), "goal")
        progress("preparing", 0, 1)
        from rohil.skills.lessons import learn_command  # Many a server never learns, and this takes seconds.

        return learn_command(space, search, asked, progress)

    serve_goals(process, LearnSkill, topics.LEARN_SKILL, learn)

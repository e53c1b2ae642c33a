"""The node that runs skills on the arm: as an action, or for one `rohil skills run`."""

from typing import Any

from rohil_msgs.action import ExecuteSkill

from rohil.output import print_result
from rohil.progress import console
from rohil.skills.choosing import skill_to_run
from rohil.skills.errand import run_errand
from rohil.skills.execution import Executor
from rohil.skills.requests import Running
from rohil_nodes import topics
from rohil_nodes.clients import ros_workcell
from rohil_nodes.goals import given_fields, serve_goals
from rohil_nodes.objects import RosObjects, RosStage
from rohil_nodes.process import Process
from rohil_nodes.skill_messages import library_search
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress
from rohil_workcell.files import validate


def main(process: Process) -> None:
    console.print(f"namespace: {process.node.get_namespace()}")
    plan, cell = process.skill_plan, ros_workcell(process)
    space, objects = SkillSpace(plan.space), RosObjects(process, cell)
    stage = RosStage(process, cell, objects) if plan.robot == "sim" and plan.assembles else None
    executor = Executor(plan, cell, objects, stage)
    if plan.errand:
        print_result(run_errand(executor, cell, plan, plan.errand), plan.errand.as_json)
        return
    search = library_search(process, space)

    def execute(goal: Any, progress: Progress) -> dict[str, Any]:
        asked = validate(Running, given_fields(goal, kit=""), "goal")
        return executor.execute(skill_to_run(space, search, asked.text, asked.kit), asked, progress).report

    serve_goals(process, ExecuteSkill, topics.EXECUTE_SKILL, execute)

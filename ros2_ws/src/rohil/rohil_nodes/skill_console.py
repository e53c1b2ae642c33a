"""The console, with the skills page: a client of the skill server like any other."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rohil_msgs import action, srv

from rohil.console.skills import Answer, Course, skills_page
from rohil.skills.requests import Request
from rohil_nodes import topics
from rohil_nodes.console import ConsoleNode
from rohil_nodes.goals import given_fields
from rohil_nodes.process import Process
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError, RohilError

POLL_S, PATIENCE_S = 0.02, 60
ENDS = {GoalStatus.STATUS_SUCCEEDED: "succeeded", GoalStatus.STATUS_CANCELED: "canceled"}


async def _until(process: Process, done: Callable[[], bool], patience_s: float = PATIENCE_S) -> None:
    deadline = time.monotonic() + patience_s
    while not done():
        if time.monotonic() > deadline:
            raise RohilError("the skill server does not answer; see the launch's output")
        await asyncio.sleep(POLL_S)
        process.spin_once(0)


class RosLibrary:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._list, self._find = topics.LIST_SKILLS.client(process.node), topics.FIND_SKILLS.client(process.node)

    async def listing(self) -> Answer:
        answer = await self._call(self._list, srv.ListSkills.Request())
        return {"skills": _cards(answer.skills), "damaged": list(answer.damaged)}

    async def find(self, text: str) -> Answer:
        answer = await self._call(self._find, srv.FindSkills.Request(text=text))
        return {"skills": _cards(answer.skills), "scores": list(answer.scores), "whole": _cards(answer.whole)}

    async def _call(self, client: Any, request: Any) -> Any:
        await _until(self._process, client.service_is_ready)
        await _until(self._process, (answer := client.call_async(request)).done)
        if answer.result().error:
            raise InputError(answer.result().error)
        return answer.result()


class RosGoals:
    def __init__(self, process: Process, kind: Any, name: str) -> None:
        self._process, self._kind = process, kind
        self._client: Any = ActionClient(process.node, kind, name)
        self.course = Course()
        self._goal: Any = None
        self._following: asyncio.Task[None] | None = None
        """The event loop keeps only a weak reference to a task."""

    async def start(self, asked: Request) -> None:
        await _until(self._process, self._client.server_is_ready)
        course = Course("active", asked.text)

        def hear(message: Any) -> None:
            course.stage, course.done, course.total = given_fields(message.feedback).values()

        sent = self._client.send_goal_async(self._kind.Goal(**asked.model_dump(exclude_none=True)), hear)
        await _until(self._process, sent.done)
        if not sent.result().accepted:
            raise InputError("another is under way; wait for it, or cancel it")
        self.course, self._goal = course, sent.result()
        self._following = asyncio.create_task(self._follow(course, self._goal.get_result_async()))

    async def cancel(self) -> None:
        if self.course.state == "active":
            await _until(self._process, self._goal.cancel_goal_async().done)

    async def _follow(self, course: Course, ending: Any) -> None:
        await _until(self._process, ending.done, patience_s=float("inf"))
        status, result = ending.result().status, ending.result().result
        course.state, course.error = ENDS.get(status, "aborted"), result.error
        course.report = json.loads(result.report or "{}")


def _cards(skills: list[Any]) -> list[Answer]:
    return [given_fields(skill) | {"sources": list(skill.sources)} for skill in skills]


def main(process: Process) -> None:
    running = RosGoals(process, action.ExecuteSkill, topics.EXECUTE_SKILL)
    learning = RosGoals(process, action.LearnSkill, topics.LEARN_SKILL)
    space = SkillSpace(process.skill_plan.space)
    ConsoleNode(process).serve([skills_page(RosLibrary(process), space, running, learning)])

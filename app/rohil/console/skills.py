"""The page where a command is typed, its skills are shown, and it is run or learned."""

import asyncio
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

from aiohttp import web

from rohil.console.server import Page, body_of
from rohil.skills.choosing import Found, names_a_skill, skill_to_run
from rohil.skills.requests import Learning, Request, Running
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.assembly.kits import KITS

Answer = Mapping[str, Any]


@dataclass
class Course:
    """How the last goal of one kind is going."""

    state: str = "none"
    """Then `active`, and at last `succeeded`, `canceled` or `aborted`."""
    text: str = ""
    stage: str = ""
    done: int = 0
    total: int = 0
    error: str = ""
    report: Answer = field(default_factory=dict)


class Goals(Protocol):
    course: Course

    async def start(self, asked: Request) -> None: ...

    async def cancel(self) -> None: ...


class Library(Protocol):
    async def listing(self) -> Answer: ...

    async def find(self, text: str) -> Answer: ...


def skills_page(library: Library, space: SkillSpace, running: Goals, learning: Goals) -> Page:
    kinds: dict[str, tuple[Goals, type[Request]]] = {"run": (running, Running), "learn": (learning, Learning)}

    async def listing(_request: web.Request) -> web.Response:
        return web.json_response({**await library.listing(), "kits": {kit.name: kit.scene for kit in KITS.values()}})

    async def find(request: web.Request) -> web.Response:
        asked = await body_of(request, Request)
        found = await library.find(asked.text)
        return web.json_response({**found, "whole": await asyncio.to_thread(_to_run, space, found["whole"], asked)})

    async def courses(_request: web.Request) -> web.Response:
        return web.json_response({kind: asdict(goals.course) for kind, (goals, _) in kinds.items()})

    async def start(request: web.Request) -> web.Response:
        goals, model = kinds[request.match_info["kind"]]
        await goals.start(await body_of(request, model))
        return await courses(request)

    async def cancel(request: web.Request) -> web.Response:
        await kinds[request.match_info["kind"]][0].cancel()
        return await courses(request)

    goal = "/api/skills/{kind:run|learn}"
    queries = [
        web.get("/api/skills", listing),
        web.post("/api/skills/find", find),
        web.get("/api/skills/goals", courses),
    ]
    return Page("skills", "Skills", [*queries, web.post(goal, start), web.post(f"{goal}/cancel", cancel)])


def _to_run(space: SkillSpace, whole: list[Answer], asked: Request) -> list[Answer]:
    """The skill that `run` would choose, if any. It need not be the one that retrieval finds."""
    found = Found([], [], space.get(whole[0]["id"]) if whole else None)
    if not (whole or names_a_skill(space, asked.text)):
        return []
    return [skill_to_run(space, lambda _: found, asked.text, asked.kit).model_dump(mode="json")]

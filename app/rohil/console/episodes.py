"""The page that replays a run's episodes beside their relit twins, and excludes or relabels them."""

import asyncio
import base64
import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from aiohttp import web
from PIL import Image

from rohil.console.server import Page, body_of, serving
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.review import Review
from rohil_policies.data.tensors import read_rows
from rohil_policies.relight.store import RelitFrames
from rohil_workcell.env import WRENCH
from rohil_workcell.errors import InputError

MAX_LIGHTS_SHOWN = 8


class Library:
    """It reads one step at a time, so that a long episode costs no memory."""

    def __init__(self, run: Run) -> None:
        self._run, self._reviewing = run, threading.Lock()

    def listing(self) -> list[dict[str, Any]]:
        return [self._summary(path) for path in self._run.folder.recorded()]

    def details(self, number: int) -> dict[str, Any]:
        path = self._file(number)
        episode, state = _labels(path), read_rows(path, "episode", "observations/state")
        steps = {"operator": episode.operator.tolist(), "valid": episode.valid.tolist()}
        forces = np.linalg.norm(np.nan_to_num(state[:, WRENCH][:, :3]), axis=1).astype(float).round(1).tolist()
        return self._summary(path) | steps | {"force_n": forces, "relit": list(self._relit(path))}

    def pictures(self, number: int, step: int, relit: str) -> dict[str, list[str]]:
        """For each camera: the recorded frame, and then its twins in the set `relit`."""
        path, rows = self._file(number), {}
        if step > (steps := len(_labels(path))):
            raise InputError(f"episode {number} has only {steps} steps")
        frames = self._relit(path).get(relit)
        for camera in self._run.task.cameras:
            (recorded,), png = read_rows(path, "episode", f"observations/{camera}", slice(step, step + 1)), io.BytesIO()
            Image.fromarray(recorded).save(png, "PNG", compress_level=1)
            twins = frames.jpegs(path, camera, step)[:MAX_LIGHTS_SHOWN] if frames else []
            rows[camera] = [_data_url("png", png.getvalue()), *(_data_url("jpeg", twin) for twin in twins)]
        return rows

    def review(self, number: int, review: Review) -> dict[str, Any]:
        path = self._file(number)
        with self._reviewing:
            self._run.folder.review(path, review)
        return self._summary(path)

    def _file(self, number: int) -> Path:
        for path in self._run.folder.recorded():
            if int(path.stem) == number:
                return path
        raise InputError(f"{self._run.path}: it has no episode {number}")

    def _summary(self, path: Path) -> dict[str, Any]:
        episode, review = _labels(path), Review.of(path)
        return {
            "number": int(path.stem),
            "demonstration": bool(episode.demonstration),
            "steps": len(episode),
            "period_s": self._run.task.period_s,
            "operator_steps": int(episode.operator.sum()),
            "recorded": "success" if episode.succeeded else "failure",
            "review": review.model_dump(exclude={"version"}),
        }

    def _relit(self, path: Path) -> dict[str, RelitFrames]:
        cameras, folders = list(self._run.task.cameras), sorted(self._run.folder.relit.glob("[!.]*/"))
        sets = {folder.name: RelitFrames(folder, cameras) for folder in folders}
        return {name: frames for name, frames in sets.items() if not frames.missing([path])}


def episodes_page(run: Run) -> Page:
    library = Library(run)

    async def listing(_request: web.Request) -> web.Response:
        return await _answer(library.listing)

    async def details(request: web.Request) -> web.Response:
        return await _answer(library.details, int(request.match_info["number"]))

    async def pictures(request: web.Request) -> web.Response:
        number, step = int(request.match_info["number"]), int(request.match_info["step"])
        return await _answer(library.pictures, number, step, request.query.get("relit", ""))

    async def review(request: web.Request) -> web.Response:
        given = await body_of(request, Review)
        return await _answer(library.review, int(request.match_info["number"]), given)

    one = r"/api/episodes/{number:\d{1,9}}"
    routes = [web.get("/api/episodes", listing), web.get(one, details), web.post(one, review)]
    return Page("episodes", "Episodes", [*routes, web.get(one + r"/{step:\d{1,9}}", pictures)])


def serve_alone(run: Run, port: int | None, tell: Callable[[str], None]) -> None:
    """Without a robot or ROS, until Ctrl-C. `tell` is given the address."""

    async def serve() -> None:
        async with serving([episodes_page(run)], port) as address:
            tell(address)
            await asyncio.Future()

    asyncio.run(serve())


async def _answer(work: Callable[..., Any], *arguments: Any) -> web.Response:
    """A stop never waits for the disk."""
    return web.json_response(await asyncio.to_thread(work, *arguments))


def _labels(path: Path) -> Episode:
    return Episode.read_as_recorded(path, observations=False, record=False)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

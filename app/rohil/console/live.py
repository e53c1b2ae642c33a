"""The live page's link: the situation goes out, and keys come in."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, web
from pydantic import BaseModel, ValidationError

from rohil.console.controls import HALTING, Controls, Keys, Press
from rohil.console.curves import curves, stored_outcomes
from rohil.console.server import Page
from rohil.console.situation import Picture, Situation
from rohil_workcell.devices import Outcome
from rohil_workcell.errors import InputError

MAX_LAG_S = 1.0
"""A page that sees the robot later than this may still stop it, but not move it."""
MAX_UNANSWERED = 2
"""A slow link gets fewer pictures, not older ones."""
HEALTH_EVERY_S = 1.0
MAX_MESSAGE_BYTES = 1024


class _Message(BaseModel, extra="forbid"):
    seen: float | None = None
    """Answers a status, with its `now`."""
    keys: Keys | None = None
    away: bool = False
    """The page has lost the keyboard."""
    press: Press | None = None


class _Viewer:
    def __init__(self) -> None:
        self.socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, heartbeat=10)
        self.news = asyncio.Event()
        self.unanswered, self.seen = 0, 0.0


class Live:
    def __init__(self, situation: Situation, controls: Controls) -> None:
        self._situation, self._controls = situation, controls
        self._viewers: set[_Viewer] = set()
        self._earlier: list[Outcome] | None = None
        self.page = Page("live", "Live", [web.get("/api/live", self._link), web.post("/api/stop", self._stop)])

    @property
    def watched(self) -> bool:
        return bool(self._viewers)

    def refresh(self) -> None:
        for viewer in self._viewers:
            viewer.news.set()

    async def _stop(self, _request: web.Request) -> web.Response:
        """It works without the link."""
        self._controls.press("stop")
        return web.json_response({})

    async def _link(self, request: web.Request) -> web.WebSocketResponse:
        viewer = _Viewer()
        await viewer.socket.prepare(request)
        self._viewers.add(viewer)
        telling = asyncio.create_task(self._tell(viewer))
        try:
            async for message in viewer.socket:
                self._obey(viewer, _Message.model_validate_json(message.data))
        except ValidationError:
            self._controls.leave(viewer)
            await viewer.socket.close(code=WSCloseCode.POLICY_VIOLATION)
        finally:
            self._controls.leave(viewer)
            self._viewers.discard(viewer)
            telling.cancel()
        return viewer.socket

    def _obey(self, viewer: _Viewer, message: _Message) -> None:
        if message.seen is not None:
            viewer.seen, viewer.unanswered = message.seen, viewer.unanswered - 1
        current = time.monotonic() - viewer.seen < MAX_LAG_S
        if message.away or not current:
            self._controls.leave(viewer)
        elif message.keys:
            self._controls.hold(viewer, message.keys)
        if message.press and (current or message.press in HALTING):
            self._controls.press(message.press)

    async def _tell(self, viewer: _Viewer) -> None:
        situation, shown = self._situation, dict[str, Picture]()
        outcomes_told, health_at = -1, 0.0
        with suppress(ConnectionError):
            await viewer.socket.send_json({"settings": situation.settings.model_dump(mode="json")})
            earlier = await self._earlier_outcomes()
            while await viewer.news.wait():
                viewer.news.clear()
                if viewer.unanswered >= MAX_UNANSWERED:
                    continue
                for name, picture in list(situation.pictures.items()):
                    if shown.get(name) is not picture:
                        shown[name] = picture
                        await viewer.socket.send_bytes(_packed(name, picture))
                now = time.monotonic()
                news: dict[str, Any] = {"now": now, "status": situation.status(self._controls.steering)}
                if outcomes_told != len(situation.outcomes):
                    outcomes_told, news["curves"] = len(situation.outcomes), curves(earlier + situation.outcomes)
                if now - health_at > HEALTH_EVERY_S:
                    health_at, news["health"] = now, situation.health()
                viewer.unanswered += 1
                await viewer.socket.send_json(news)

    async def _earlier_outcomes(self) -> list[Outcome]:
        settings = self._situation.settings
        if self._earlier is None and settings.run:
            with suppress(InputError):  # The actor names a damaged episode, and the controls must work regardless.
                self._earlier = await asyncio.to_thread(stored_outcomes, settings.run, settings.earlier_episodes)
        return self._earlier or []


def _packed(camera: str, picture: Picture) -> bytes:
    """A line of JSON, and then the very pixels that the policy gets."""
    height, width, _ = picture.color.shape
    header = {"camera": camera, "stamp": picture.stamp, "width": width, "height": height}
    return json.dumps(header).encode() + b"\n" + picture.color.tobytes()

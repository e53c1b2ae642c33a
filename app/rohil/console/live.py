"""The live page's link: the situation goes out, and keys come in."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, web
from pydantic import BaseModel, ValidationError

from rohil.console.controls import HALTING, Controls, Keys, Press
from rohil.console.curves import History, curves
from rohil.console.server import Page
from rohil.console.situation import Picture, Situation

MAX_LAG_S = 1.0
"""A page that sees the robot later than this may still stop it, but not move it."""
MAX_UNANSWERED = 2
"""A slow link gets fewer pictures, not older ones."""
HEALTH_EVERY_S = REVIEWS_EVERY_S = 1.0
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
        self._history = History(situation.settings)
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
        tasks = [asyncio.create_task(each) for each in (self._tell(viewer), self._follow_reviews())]
        try:
            async for message in viewer.socket:
                self._obey(viewer, _Message.model_validate_json(message.data))
        except ValidationError:
            self._controls.leave(viewer)
            await viewer.socket.close(code=WSCloseCode.POLICY_VIOLATION)
        finally:
            self._controls.leave(viewer)
            self._viewers.discard(viewer)
            for task in tasks:
                task.cancel()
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
        history, outcomes_told, stored_told, health_at = self._history, -1, self._history.stored, 0.0
        with suppress(ConnectionError):
            await viewer.socket.send_json({"settings": situation.settings.model_dump(mode="json")})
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
                if outcomes_told != len(situation.outcomes) or stored_told is not history.stored:
                    outcomes_told, stored_told = len(situation.outcomes), history.stored
                    news["curves"] = curves(history.outcomes(situation.outcomes))
                if now - health_at > HEALTH_EVERY_S:
                    health_at, news["health"] = now, situation.health()
                viewer.unanswered += 1
                await viewer.socket.send_json(news)

    async def _follow_reviews(self) -> None:
        """Apart from `_tell`, so that reading a long run keeps no status waiting."""
        while True:
            await asyncio.to_thread(self._history.refresh)
            await asyncio.sleep(REVIEWS_EVERY_S)


def _packed(camera: str, picture: Picture) -> bytes:
    """A line of JSON, and then the very pixels that the policy gets."""
    height, width, _ = picture.color.shape
    header = {"camera": camera, "stamp": picture.stamp, "width": width, "height": height}
    return json.dumps(header).encode() + b"\n" + picture.color.tobytes()

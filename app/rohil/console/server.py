"""The web server: who may speak to it, and which pages it has."""

import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from rohil.progress import console
from rohil_workcell.errors import InputError, RohilError
from rohil_workcell.files import Model, validate

STATIC = Path(__file__).parent / "static"
LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 64 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Page:
    """A tab. `static/NAME.html` is its content, and `static/NAME.js` exports `mount(section, link)`."""

    name: str
    title: str
    routes: Sequence[web.RouteDef]
    """Like the page's own addresses, they lie under the token."""


@asynccontextmanager
async def serving(pages: Sequence[Page], port: int | None = None) -> AsyncIterator[str]:
    """Yields the address. Its path is the token: a cookie would be sent to every other port of this computer too."""
    token, guarded = secrets.token_urlsafe(24), web.Application(middlewares=[_explain])

    async def index(_request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def tabs(_request: web.Request) -> web.Response:
        return web.json_response([{"name": page.name, "title": page.title} for page in pages])

    guarded.add_routes([web.get("/", index), web.get("/api/pages", tabs), web.static("/static", STATIC)])
    guarded.add_routes(route for page in pages for route in page.routes)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if reason := _refusal(request, token):
            raise web.HTTPForbidden(text=reason)
        if request.path == f"/{token}":
            raise web.HTTPFound(f"/{token}/")
        return await handler(request)

    app = web.Application(middlewares=[guard], client_max_size=MAX_REQUEST_BYTES)
    app.add_subapp(f"/{token}", guarded)
    app.on_response_prepare.append(_add_headers)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        listener = _listen(port)
        await web.SockSite(runner, listener).start()
        yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"
    finally:
        await runner.cleanup()


async def body_of(request: web.Request, model: type[Model]) -> Model:
    try:
        return validate(model, await request.json(), "request")
    except (ValueError, RecursionError):
        raise InputError("request: it is not JSON") from None


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:  # No reason to stop a robot.
        console.print(f"console: port {port} cannot be used ({error.strerror}); taking a free one")
        return socket.create_server((LOOPBACK, 0))


def _refusal(request: web.Request, token: str) -> str:
    host = request.headers.get("Host", "")
    # Another name may be a web site's own, pointed at this computer. The port is free, for an ssh tunnel.
    if host.partition(":")[0].lower() not in (LOOPBACK, "localhost"):
        return "The console answers only as 127.0.0.1 or localhost."
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return "The console does not answer other sites' pages."
    given = request.raw_path.removeprefix("/").partition("/")[0]
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return "The token is missing, or is another launch's. Open the address that this launch printed."
    return ""


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A page shows the text of an error."""
    try:
        return await handler(request)
    except RohilError as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except OSError as error:
        raise web.HTTPInternalServerError(text=f"{error.filename}: {error.strerror}") from None


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)

"""HTTP: taking connections, as many as there is room for, and the headers that every reply carries."""

import asyncio
import logging
import socket
import sys
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from aiohttp import web
from pydantic_core import to_json

from bot.runtime.incidents import Incidents

MOST_CONNECTIONS = 10_000
# For the database, the jobs and Telegram.
_SPARE_FILES = 200
_ACCEPT_RETRY_SECONDS = 0.01
# aiohttp's own lines quote the client's address and request.
_SILENT = logging.Logger("unused", logging.CRITICAL + 1)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # The address may hold an outside id or an invitation.
    "Referrer-Policy": "strict-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
    "Server": "Matura",
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]


class Server(web.Server):
    """Past the limit, the connection that has been quiet for longest gives way. Readers' go last."""

    def __init__(self, answer: Handler, incidents: Incidents) -> None:
        super().__init__(
            self._handle,
            handler_cancellation=True,
            access_log=None,
            logger=_SILENT,
            auto_decompress=False,
            keepalive_timeout=150,
        )
        self._answer = answer
        self._incidents = incidents
        self._room = room_for_connections()
        self._strangers: OrderedDict[object, asyncio.Transport] = OrderedDict()
        self._readers: OrderedDict[object, asyncio.Transport] = OrderedDict()

    async def keep_accepting(self, port: socket.socket) -> None:
        """On Windows, asyncio's own server closes its port for good if one caller resets (cpython#93821)."""
        loop, starting = asyncio.get_running_loop(), set[asyncio.Task[None]]()
        port.setblocking(False)
        while True:
            try:
                connection, _ = await loop.sock_accept(port)
            except OSError:
                await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            task = loop.create_task(self._serve(connection))
            starting.add(task)
            task.add_done_callback(starting.discard)

    async def _serve(self, connection: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(self, connection)
        except OSError:
            connection.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            return await self._answer(request)
        except (ConnectionError, web.RequestPayloadError):
            return reply(b"", "text/plain", 400)
        except Exception as error:
            self._incidents.note_bug("answer a web request", error)
            return reply(b"", "text/plain", 500)

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self._strangers) + len(self._readers) >= self._room:
            (self._strangers or self._readers).popitem(last=False)[1].abort()
        self._strangers[handler] = transport

    def connection_lost(self, handler: web.RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._take_out(handler)

    def note_use(self, request: web.BaseRequest, *, in_sitting: bool) -> None:
        if transport := self._take_out(request.protocol):
            (self._readers if in_sitting else self._strangers)[request.protocol] = transport

    def _take_out(self, handler: object) -> asyncio.Transport | None:
        return self._strangers.pop(handler, None) or self._readers.pop(handler, None)

    def drop_connections(self) -> None:
        for transport in (*self._strangers.values(), *self._readers.values()):
            transport.abort()


def room_for_connections() -> int:
    """Many systems allow a process only 1,024 open files until it asks for more."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    open_files, wanted = resource.RLIMIT_NOFILE, MOST_CONNECTIONS + _SPARE_FILES
    soft, hard = resource.getrlimit(open_files)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(open_files, (hard if 0 <= hard < wanted else wanted, hard))
    allowed = resource.getrlimit(open_files)[0]
    return max(allowed - _SPARE_FILES, allowed // 2) if 0 <= allowed < wanted else MOST_CONNECTIONS


def reply(body: bytes, kind: str, status: int = 200, headers: Mapping[str, str] = {}) -> web.Response:
    return web.Response(body=body, status=status, headers={**_HEADERS, "Content-Type": kind, **headers})


def json_reply(body: object, status: int = 200, headers: Mapping[str, str] = {}) -> web.Response:
    return reply(to_json(body), "application/json", status, headers)


def not_found() -> web.Response:
    return reply(b"There is nothing at this address. Please check the link.", "text/plain", 404)


def static(name: str, package: str = "bot.channels.web") -> web.Response:
    if name not in _page_files(package):
        return not_found()
    return reply(_page_files(package)[name], f"{_TYPES[PurePath(name).suffix]}; charset=utf-8")


@cache
def _page_files(package: str) -> dict[str, bytes]:
    folder = files(package) / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if PurePath(file.name).suffix in _TYPES}

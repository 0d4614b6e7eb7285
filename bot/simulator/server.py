"""The simulator's HTTP side: tokens, latency, faults and the log of calls."""

import asyncio
import itertools
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar
from urllib.parse import unquote

from aiohttp import web

from bot.simulator.calls import ApiError, Call, Fault, FaultPlan, FloodControl, FloodLimits, Json, bad_request
from bot.simulator.chats import BOT, File, TelegramState, User
from bot.simulator.methods import LARGEST_UPLOAD, Methods
from bot.simulator.people import DEFAULT_TIMEOUT, Person

T = TypeVar("T")
_HOST = "127.0.0.1"
# Large enough to break anything that keeps an id in 32 bits, or in a float32.
FIRST_USER_ID = 2**51 + 1
# A form cannot tell the text "7" from the number 7; a parameter's name does.
STRINGS = {"callback_query_id", "caption", "file_id", "text"}


class Simulator:
    """`flood` turns flood control on. `latency` is the round trip in seconds, and may be changed."""

    def __init__(self, *, flood: FloodLimits | None = None, latency: float = 0) -> None:
        self.url = ""
        self.token = f"{BOT.id}:{secrets.token_urlsafe(26)}"
        self.username = BOT.username
        self.latency = latency
        self.calls: list[Call] = []
        self.faults = FaultPlan()
        self.state = TelegramState()
        self.updates = self.state.updates
        self.now = self.state.now
        self.skip = self.state.skip
        self._flood = FloodControl(flood) if flood else None
        self._methods = Methods(self.state, self._flood)
        self._user_ids = itertools.count(FIRST_USER_ID)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=LARGEST_UPLOAD + 2**20)
        app.router.add_route("*", "/bot{token}/{method}", self._serve_call)
        app.router.add_get("/file/bot{token}/{folder}/{file}", self._serve_file)
        # An access log would hold the token. Long polls end when their client leaves, and are not waited for.
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, _HOST, 0, backlog=1024).start()
        self.url = f"http://{_HOST}:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()

    def person(self, id: int | None = None, *, language_code: str = "en", **details: Any) -> Person:
        """Someone in their private chat with the bot. The same id again is the same person's other device.

        `details` are the other fields of a `User`.
        """
        user = User(id or next(self._user_ids), language_code=language_code, **details)
        names = {name: value for name, value in user.to_json().items() if name.endswith("name")}
        return Person(self.state, user, self.state.add_chat({"id": user.id, "type": "private", **names}))

    async def until(self, condition: Callable[[], T | None], timeout: float | None = DEFAULT_TIMEOUT) -> T:
        """Wait until the condition is true. It is checked after every call and every change in a chat."""
        return await self.state.changes.until(condition, timeout)

    async def _serve_file(self, request: web.Request) -> web.Response:
        file = self.state.files.get(request.match_info["file"])
        if request.match_info["token"] != self.token or not file or self.state.local_folder:
            return _response(ApiError(404, "Not Found").body)
        return web.Response(body=file.content)

    async def _serve_call(self, request: web.Request) -> web.Response:
        try:
            call = Call(request.match_info["method"], at=self.now(), params=await _read_params(request))
        except ApiError as error:
            return _response(error.body)
        self.calls.append(call)
        self.state.changes.announce()
        try:
            await self._network_delay()
            call.reply = await self._reply(call, request.match_info["token"])
            await self._network_delay()
            if call.fault == Fault.HANG:
                self.state.changes.announce()
                await asyncio.Future()
            response = _response(call.reply or {})
            if call.fault not in (Fault.DROP_BEFORE, Fault.DROP_AFTER):
                call.status = response.status
            elif request.transport:
                request.transport.abort()
            return response
        finally:
            call.ended_at = self.now()
            self.state.changes.announce()

    async def _network_delay(self) -> None:
        if self.latency:
            await asyncio.sleep(self.latency / 2)

    async def _reply(self, call: Call, token: str) -> Json | None:
        try:
            if token != self.token:
                raise ApiError(401, "Unauthorized")
            if rule := self.faults.match(call):
                call.fault = rule.fault
                if rule.fault is Fault.TOO_MANY_REQUESTS and self._flood and call.chat:
                    self._flood.held[call.chat] = self.now() + rule.retry_after
                rule.refuse()
            if call.fault == Fault.DROP_BEFORE:
                return None
            if call.fault == Fault.REPEATED_UPDATES:
                self.updates.repeat()
            if call.fault == Fault.UNPARSABLE_UPDATE:
                self.updates.push_unparsable()
            return {"ok": True, "result": await self._methods.run(call.method, call.params)}
        except ApiError as error:
            return error.body


def _response(body: Json) -> web.Response:
    return web.json_response(body, status=body.get("error_code", 200))


async def _read_params(request: web.Request) -> Json:
    given: Json = dict(request.query)
    try:
        if request.content_type != "application/json":
            given.update(await request.post())
        elif body := await request.read():
            given.update(json.loads(body))
    except web.HTTPRequestEntityTooLarge:
        raise ApiError(413, "Request Entity Too Large") from None
    except (ValueError, TypeError):
        raise bad_request("can't parse the request's body") from None
    return {name: _decode(name, value) for name, value in given.items() if value is not None}


def _decode(name: str, value: Any) -> Any:
    if isinstance(value, web.FileField):
        with value.file:
            return File(unquote(value.filename), value.file.read())
    if isinstance(value, str) and name not in STRINGS:
        with suppress(ValueError):
            return json.loads(value)
    return value

"""Answering requests. Every one is checked here, and an action is answered once its event is on disk."""

import asyncio
import hashlib
import re
import secrets
from collections import Counter, OrderedDict
from contextlib import suppress
from dataclasses import replace
from typing import Annotated
from urllib.parse import quote
from weakref import WeakValueDictionary

from aiohttp import web
from pydantic import BaseModel, Field

from bot.channels.web.batching import Batcher
from bot.channels.web.browsers import Browsers, is_invitation, languages_in, path_of
from bot.channels.web.chats import Chats, Json, WebChat
from bot.channels.web.server import Server, json_reply, not_found, reply, static
from bot.channels.web.views import GREETING, Cursor, Viewer, checksum
from bot.conversation.events import Address, Command, Delivered, Event, Observed, Tapped, Typed, Upload
from bot.conversation.joining import JOIN
from bot.conversation.records import Step
from bot.conversation.world import World

LARGEST_REQUEST = 16 * 1024
LARGEST_UPLOAD = 20 * 2**20
# A minute's worth. A hall of 1,000 shares one address.
NEWCOMERS_OF_ONE_ADDRESS = 3000
NEWCOMERS = 6000
REQUESTS_OF_ONE_CHAT = 1200
_MOST_POLLS = 8
_POLL_SECONDS = 25
_REQUESTS = ("hello", "new", "poll", "shown", "open", "tap", "text", "upload", "observed")
_COMMAND = re.compile(r"/(\w+)(?:\s+(.*))?", re.DOTALL)
_GREETING = re.compile(rf"{GREETING}:([0-9]+):([0-9]{{1,18}}):([0-9]+)")
_UPLOADS_HELD = 5
_BUSY = {"Retry-After": "5"}
# By error: the status, and the catalogue's message.
_REFUSALS = {
    "bad_request": (400, "page_failed"),
    "cookies": (401, "page_cookies"),
    "forbidden": (403, "page_failed"),
    "other_id": (409, "page_other_id"),
    "other_chat": (409, "page_used"),
    "too_large": (413, "page_too_large"),
    "busy": (429, "page_busy"),
}


class Fields(BaseModel):
    link: Annotated[str, Field(max_length=2000, pattern="^/([^/]|$)")] = "/"
    cursor: Annotated[str, Field(max_length=200)] = ""
    chat: Annotated[str, Field(max_length=200)] = ""
    id: Annotated[int, Field(ge=0, le=2**53)] | None = None
    message: int = 0
    data: Annotated[str, Field(max_length=256)] = ""
    text: str = ""
    card: str = ""
    name: Annotated[str, Field(max_length=255)] = ""
    hidden: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    translated: bool = False


class RequestError(Exception):
    """Its argument is a key of `_REFUSALS`."""


class Api:
    def __init__(
        self, world: World, chats: Chats, batcher: Batcher, browsers: Browsers, server: Server
    ) -> None:
        self._world, self._chats, self._batcher = world, chats, batcher
        self._browsers, self._server = browsers, server
        # IP addresses are counted here for a minute, and go nowhere else.
        self._minute = 0.0
        self._counts = Counter[object]()
        self._polls: WeakValueDictionary[Address, asyncio.Semaphore] = WeakValueDictionary()
        # Until their check fetches them. After a restart, the researcher is asked to send the file again.
        self.uploads: OrderedDict[str, bytes] = OrderedDict()

    async def handle(self, request: web.BaseRequest) -> web.Response:
        kind, _, name = request.path.removeprefix("/").partition("/")
        if request.method == "POST" and kind == "api" and name in _REQUESTS:
            return await self._post(request, name)
        if request.method not in ("GET", "HEAD"):
            return not_found()
        if kind in ("", "s", "r"):
            return static("index.html")
        if kind == "static":
            return static(name)
        return await self._file(request, name) if kind == "files" else not_found()

    async def _post(self, request: web.BaseRequest, name: str) -> web.Response:
        address, fields = self._browsers.chat_of(request), Fields()
        try:
            if not self._browsers.is_from_our_page(request):
                raise RequestError("forbidden")
            fields = await _fields(request, name)
            if name == "hello":
                return await self._hello(request, address, fields)
            if address is None:
                raise RequestError("cookies")
            if fields.chat and fields.chat != _name_of(address):
                raise RequestError("other_chat")
            if name == "new":
                return await self._new_reader(request, address, fields)
            return json_reply(await self._answer(request, name, address, fields))
        except RequestError as refused:
            error = refused.args[0]
            status, key = _REFUSALS[error]
            text = self._viewer(request, self._chats.at_hand(address), fields).say(key)
            return json_reply({"error": error, "text": text}, status, _BUSY if error == "busy" else {})

    async def _hello(self, request: web.BaseRequest, address: Address | None, fields: Fields) -> web.Response:
        address, headers = (address, {}) if address else self._begin_chat(request)
        viewer = self._viewer(request, await self._chats.get(address), fields)
        used = "other_id" if viewer.has_other_id else "yes" if viewer.is_used else ""
        if used:
            # The next person gets their browser's language, not the last reader's choice.
            viewer.chat = self._chats.at_hand(None)
        return json_reply({"page": viewer.page(), "chat": _name_of(address), "used": used}, headers=headers)

    async def _new_reader(self, request: web.BaseRequest, address: Address, fields: Fields) -> web.Response:
        """The last reader's record stays as it is, but this browser no longer leads to it."""
        viewer = self._viewer(request, await self._chats.get(address), fields)
        if not viewer.is_used:
            return json_reply({"address": fields.link})
        # The id in the link is not theirs if it is the last reader's.
        is_theirs = viewer.link.study and (viewer.has_other_id or viewer.enrolment is None)
        _, headers = self._begin_chat(request)
        return json_reply({"address": fields.link if is_theirs else path_of(viewer.study)}, headers=headers)

    def _begin_chat(self, request: web.BaseRequest) -> tuple[Address, dict[str, str]]:
        address, headers = self._browsers.new_chat(request)
        self._chats.begin(address)
        return address, headers

    def _viewer(self, request: web.BaseRequest, chat: WebChat, fields: Fields) -> Viewer:
        languages = languages_in(request.headers.get("Accept-Language", "")[:200])
        return Viewer(chat, self._world, self._batcher.now(), fields.link, languages)

    async def _answer(self, request: web.BaseRequest, name: str, address: Address, fields: Fields) -> Json:
        # Stamped first, so that nobody is charged for a wait on the database.
        now = self._batcher.now()
        self._count(address, REQUESTS_OF_ONE_CHAT, now)
        viewer = self._viewer(request, await self._chats.get(address), fields)
        viewer.now, current = now, viewer.chat.person.current
        self._server.note_use(request, in_sitting=bool(current and current.in_sitting))
        if viewer.has_other_id:
            raise RequestError("other_id")
        if name == "poll":
            return await self._poll(viewer, fields)
        toast = await self._act(request, name, viewer, fields)
        view = await self._view(viewer, fields) | {"toast": toast}
        if viewer.address != fields.link:
            view["address"] = viewer.address
        if viewer.chat.researcher is not None and fields.link != "/":
            # A reload must not follow their link again.
            view["address"] = "/"
        return view

    def _count(self, who: object, most: int, now: float) -> None:
        if now // 60 != self._minute:
            self._minute = now // 60
            self._counts = Counter()
        self._counts[who] += 1
        if self._counts[who] > most:
            raise RequestError("busy")

    async def _act(self, request: web.BaseRequest, name: str, viewer: Viewer, fields: Fields) -> str:
        """Returns a notice for the page."""
        id, chat, now = fields.id, viewer.chat, viewer.now
        if name == "shown":
            if chat.person.card and chat.person.card.token == fields.card:
                self._chats.note_shown(chat, now)
            return ""
        if id is None:
            raise RequestError("bad_request")
        if not chat.is_known and (name != "open" or is_invitation(viewer.payload)):
            self._count(("newcomers", self._browsers.source_of(request)), NEWCOMERS_OF_ONE_ADDRESS, now)
            self._count("newcomers", NEWCOMERS, now)
        match name:
            case "tap":
                return await self._tap(viewer, id, fields.message, fields.data)
            case "text":
                return await self._text(viewer, id, fields.text, fields.card)
            case "open":
                if not chat.is_known:
                    chat.greets, chat.entries = True, {}
                if is_invitation(viewer.payload) or (chat.is_known and viewer.leads_somewhere_new()):
                    await self._hand_in(id, viewer.start())
            case "observed" if chat.is_known:
                await self._hand_in(id, Observed(chat.address, now, fields.hidden, fields.translated))
            case "upload":
                upload = await self._receive(request, chat, fields.name)
                await self._hand_in(id, Typed(chat.address, now, viewer.account, upload=upload), echoes=True)
        return ""

    async def _tap(self, viewer: Viewer, id: int, message: int, data: str) -> str:
        if greeting := _GREETING.fullmatch(data):
            return await self._first_tap(viewer, id, *map(int, greeting.groups()))
        kind, _, payload = data.partition(":")
        if kind == JOIN:
            return await self._follow(viewer, id, payload)
        chat, address = viewer.chat, viewer.chat.address
        # An id that is not of this chat must not become the place of a reply.
        known = message if message in chat.entries else None
        tap = Tapped(address, viewer.now, viewer.account, str(_update_id(address, id)), data, known)
        return await self._hand_in(id, tap)

    async def _first_tap(self, viewer: Viewer, id: int, wording: int, shown_ms: int, place: int) -> str:
        """Follow the link for real, then tap that button on the stored card, if its words are the same."""
        address = viewer.chat.address
        if not viewer.chat.is_known:
            await self._hand_in(-id - 1, viewer.start())
        chat = await self._chats.get(address)
        card, live = chat.person.card, chat.live
        if not (card and live and card.prompt.step is Step.CONSENT and checksum(card.wording) == wording):
            return ""
        self._chats.note_shown(chat, min(shown_ms / 1000, viewer.now))
        viewer = replace(viewer, chat=chat, now=self._batcher.now())
        return await self._tap(viewer, id, live.id, f"{card.token}:{place}")

    async def _follow(self, viewer: Viewer, id: int, payload: str) -> str:
        """Move the tab to that study. Its own link may say more than the payload, so that is kept."""
        if not payload or payload not in (viewer.link.study, viewer.payload):
            viewer.move_to(path_of(payload))
        return await self._hand_in(id, viewer.start())

    async def _text(self, viewer: Viewer, id: int, text: str, card: str) -> str:
        address, text = viewer.chat.address, text.strip()
        command = _COMMAND.fullmatch(text)
        name, argument = (command[1].lower(), command[2] or "") if command else ("", "")
        if name == "start" and viewer.chat.researcher is None and not is_invitation(argument):
            # Someone who is in this tab's study may be looking for another one.
            if argument or viewer.is_aside or not viewer.chat.is_known:
                return await self._follow(viewer, id, argument or (viewer.study if viewer.state else ""))
        elif viewer.is_aside:
            await self._hand_in(-id - 1, viewer.start())
            viewer.chat = await self._chats.get(address)
            if viewer.is_aside:
                # They are in another study's text, where the reply will be.
                viewer.move_to("/")
        if command:
            event = Command(address, viewer.now, viewer.account, name, argument)
            return await self._hand_in(id, event, echoes=not is_invitation(argument))
        typed = Typed(address, viewer.now, viewer.account, text, card=card)
        return await self._hand_in(id, typed, echoes=True)

    async def _hand_in(self, id: int, event: Event, *, echoes: bool = False) -> str:
        return await self._batcher.hand_in(_update_id(event.chat, id), event, echoes=echoes)

    async def _receive(self, request: web.BaseRequest, chat: WebChat, name: str) -> Upload:
        if chat.researcher is None:
            raise RequestError("forbidden")
        content, id = await _body(request, LARGEST_UPLOAD), secrets.token_hex(16)
        self.uploads[id] = content
        if len(self.uploads) > _UPLOADS_HELD:
            self.uploads.popitem(last=False)
        return Upload(id, name, len(content))

    async def _poll(self, viewer: Viewer, fields: Fields) -> Json:
        polls = self._polls.setdefault(viewer.chat.address, asyncio.Semaphore(_MOST_POLLS))
        if polls.locked():
            raise RequestError("busy")
        with suppress(TimeoutError):
            async with polls, asyncio.timeout(_POLL_SECONDS):
                while (view := await self._view(viewer, fields))["cursor"] == fields.cursor:
                    await self._chats.wait_for_news(viewer.chat.address)
                return view
        return await self._view(viewer, fields)

    async def _view(self, viewer: Viewer, fields: Fields) -> Json:
        address = viewer.chat.address
        viewer.chat, viewer.now = await self._chats.get(address), self._batcher.now()
        # Someone may have joined in another tab while this request waited.
        if viewer.has_other_id:
            raise RequestError("other_id")
        view = viewer.view(Cursor.parse(fields.cursor), self._chats.menus.get(address, ()))
        view["order"] = self._chats.next_number()
        return view

    async def _file(self, request: web.BaseRequest, id: str) -> web.Response:
        address = self._browsers.chat_of(request)
        entries = (await self._chats.get(address)).entries.values() if address else ()
        entry = next((one for one in entries if str(one.id) == id and one.body["file"]), None)
        if not (address and entry and (content := await self._chats.file(address, entry.id))):
            return not_found()
        if card := entry.body["card"]:
            self._chats.receipts.append(Delivered(address, self._batcher.now(), 0, card, entry.id))
        if entry.body["file"]["photo"]:
            return reply(content, "image/png")
        # A report is HTML, and is saved as a file so that it never runs as part of this site.
        saved = f"attachment; filename*=UTF-8''{quote(entry.body['file']['name'], safe='')}"
        return reply(content, "application/octet-stream", headers={"Content-Disposition": saved})


def _update_id(address: Address, id: int) -> int:
    """The page chooses its ids, so they are mixed with the chat's: nobody can use up another's."""
    return int.from_bytes(hashlib.blake2b(f"{address.id} {id}".encode(), digest_size=8).digest(), signed=True)


def _name_of(address: Address) -> str:
    return str(checksum(address.id))


async def _fields(request: web.BaseRequest, name: str) -> Fields:
    try:
        if name == "upload":
            return Fields.model_validate(dict(request.query))
        return Fields.model_validate_json(await _body(request, LARGEST_REQUEST))
    except ValueError:
        raise RequestError("bad_request") from None


async def _body(request: web.BaseRequest, most: int) -> bytes:
    if (request.content_length or 0) > most:
        raise RequestError("too_large")
    body = bytearray()
    while not request.content.at_eof():
        body += await request.content.readany()
        if len(body) > most:
            raise RequestError("too_large")
    return bytes(body)

"""The web channel, with one browser playing the researcher and any number of participants.

Simulated readers take part beside them, through the same rules and database.
"""

import asyncio
import secrets
from collections import Counter
from importlib.resources import files
from typing import TYPE_CHECKING

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from bot.channels.settings import is_local
from bot.channels.web.browsers import COOKIE, address_of
from bot.channels.web.channel import Web
from bot.channels.web.chats import CHANNEL, Json, WebChat
from bot.channels.web.server import json_reply, reply, static
from bot.conversation.events import Account, Address, Command, Event, Tapped, Typed
from bot.conversation.records import Step
from bot.runtime.engine import Engine
from content.model.study import Study
from content.wording.catalogue import locale, shipped_languages

if TYPE_CHECKING:
    from bot.results.simulation import SimulatedReaders

_RETRY_SECONDS = 1
_RESEARCHER = "0"


class _Control(BaseModel):
    """What a control asks for: a new participant, or simulated readers."""

    language: str = Field("en", pattern=r"^[a-z]{2,3}(-[A-Za-z]{2,4})?$")
    study: str = ""
    count: int = Field(1, ge=1, le=500)


class Demo(Web):
    async def open(self, engine: Engine) -> None:
        await super().open(engine)
        secret = secrets.token_hex(24)
        self.researchers = [address_of(secret)]
        # The headers that each person's own browser would send. The page says in another whom it plays.
        self._people = [{"Accept-Language": "en", "Cookie": one} for one in (f"{COOKIE}={secret}", "")]
        self._crowd = Counter(added=0, finished=0, turned_away=0)
        # They end with the event loop.
        self._readers: list[asyncio.Task[None]] = []

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        kind, _, name = request.path.removeprefix("/").partition("/")
        is_page = kind in ("", "s", "r")
        # With no cookie to ask for, it must refuse a site whose own name points at this machine.
        if not is_local(f"//{request.host}") or not (is_page or self._browsers.is_from_our_page(request)):
            return reply(b"The demo answers only to its own page.", "text/plain", 403)
        if is_page:
            return reply(_page(), "text/html; charset=utf-8")
        if kind != "demo":
            return await self._as_person(request, is_download=kind == "files")
        if name == "state":
            return json_reply(await self._state())
        if request.method == "POST" and name in ("people", "readers"):
            return await self._control(request, name)
        return static(name, "bot.channels.web.demo")

    async def _as_person(self, request: web.BaseRequest, *, is_download: bool) -> web.Response:
        """A link cannot name its person, but only researchers get files."""
        numbered = {str(number): one for number, one in enumerate(self._people)}
        played = _RESEARCHER if is_download else request.headers.get("Demo-Person", "")
        person, headers = numbered.get(played, self._people[1]), request.headers.copy()
        headers.update(person)
        response = await super()._answer(request.clone(headers=headers))
        person["Cookie"] = response.headers.pop("Set-Cookie", person["Cookie"]).partition(";")[0]
        return response

    @property
    def _open_studies(self) -> list[Study]:
        return [state.study for state in self._engine.world.studies.values() if state.recruiting]

    async def _state(self) -> Json:
        researchers_chat = await self._chats.get(self.researchers[0])
        return {
            "languages": {code: locale(code).english_name for code in shipped_languages()},
            "people": [person["Accept-Language"] for person in self._people],
            "studies": [study.name for study in self._open_studies],
            "crowd": self._crowd,
            "newest": max(researchers_chat.entries, default=0),
        }

    async def _control(self, request: web.BaseRequest, name: str) -> web.Response:
        try:
            wanted = _Control.model_validate_json(await request.read())
        except ValidationError as error:
            first = error.errors()[0]
            return json_reply({"text": ": ".join([*map(str, first["loc"]), first["msg"]])}, 400)
        if name == "people":
            self._people.append({"Accept-Language": wanted.language, "Cookie": ""})
            return json_reply({"person": len(self._people) - 1})
        if not (studies := [study for study in self._open_studies if wanted.study in ("", study.name)]):
            return json_reply({"text": "No study is open. As the researcher, send /open or upload one."}, 409)
        readers = await asyncio.to_thread(_simulated_readers, studies[-1], seed=self._crowd["added"])
        for _ in range(wanted.count):
            self._crowd["added"] += 1
            playing = self._play(studies[-1].name, readers, self._crowd["added"])
            self._readers.append(asyncio.create_task(playing))
        return json_reply({})

    async def _play(self, study: str, readers: "SimulatedReaders", number: int) -> None:
        account = Account(Address(CHANNEL, f"simulated-{number}"), simulated=True)
        try:
            await self._take_part(study, readers, number, account)
        except Exception as error:
            self._incidents.note_bug("play a simulated reader", error)
        enrolment = (await self._chats.get(account.address)).person.current
        self._crowd["finished" if enrolment and enrolment.sittings else "turned_away"] += 1

    async def _take_part(
        self, study: str, readers: "SimulatedReaders", number: int, account: Account
    ) -> None:
        chat = await self._join(study, account)
        while (card := chat.person.card) and (live := chat.live) and card.prompt.step is not Step.END:
            # The card counts as shown a while ago, so the times are like a person's and nobody waits.
            now, id, address = self._batcher.now(), secrets.randbits(62), account.address
            self._chats.note_shown(chat, now - readers.thinking_time(card.prompt.step, live.body["text"]))
            choice = readers.choice(number, chat.person)
            if isinstance(choice, str):
                event: Event = Typed(address, now, account, choice, replies_to=live.id)
            else:
                event = Tapped(address, now, account, str(id), f"{card.token}:{choice}", live.id)
            await self._batcher.hand_in(id, event)
            chat = await self._chats.get(address)
            if chat.person.card and chat.person.card.prompt == card.prompt:
                await asyncio.sleep(_RETRY_SECONDS)

    async def _join(self, study: str, account: Account) -> WebChat:
        """Follows the link, and again for as long as the reply offers another try."""
        while True:
            start = Command(account.address, self._batcher.now(), account, "start", study)
            await self._batcher.hand_in(secrets.randbits(62), start)
            chat = await self._chats.get(account.address)
            if chat.person.card or not chat.entries[max(chat.entries)].body["buttons"]:
                return chat
            await asyncio.sleep(_RETRY_SECONDS)


def _simulated_readers(study: Study, seed: int) -> "SimulatedReaders":
    # These need SciPy, which is too slow to load while the demo starts.
    from analysis.planning.reader_model import made_up_qualities
    from bot.results.simulation import SimulatedReaders

    return SimulatedReaders(study, made_up_qualities(study), seed)


def _page() -> bytes:
    """The readers' own page. demo.js starts its script."""
    page = (files("bot.channels.web") / "static" / "index.html").read_bytes()
    controls = (files("bot.channels.web.demo") / "static" / "controls.html").read_bytes()
    page = page.replace(b"</head>", b'<link rel="stylesheet" href="/demo/demo.css"></head>')
    return page.replace(b"/static/main.js", b"/demo/demo.js").replace(b"<body>", b"<body>" + controls)

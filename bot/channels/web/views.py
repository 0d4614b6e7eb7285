"""What a page is told: the changes since its cursor, the clock, and its own words."""

import zlib
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

from bot.channels.web.browsers import is_invitation, read_address
from bot.channels.web.chats import CHANNEL, Entry, Json, WebChat, body_of
from bot.conversation import commands
from bot.conversation.events import Account, Command
from bot.conversation.joining import JOIN
from bot.conversation.outgoing import Button, Message, one_a_row
from bot.conversation.outside_ids import id_key
from bot.conversation.records import ENDINGS, Enrolment, Status, Step
from bot.conversation.rules import respond
from bot.conversation.timers import time_allowed
from bot.conversation.turn import Turn
from bot.conversation.world import StudyState, World
from content.wording.catalogue import Catalogue, Catalogues, locale, parent_of

# The data of a button on an invitation that is not stored yet starts with this.
GREETING = "greeting"
_ABOUT_A_TEXT = (Step.PAGE, Step.QUESTION, Step.RATING)


class Cursor(NamedTuple):
    """What a page has. It describes the chat and not this process, so it outlives a restart."""

    changed: int = 0
    messages: int = 0
    live: int = 0
    # A checksum of what calls for drawing the page afresh.
    page: int = 0
    # When the live card's stopwatch was started, in milliseconds.
    stopwatch: int = 0

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        try:
            return cls(*map(int, text.split(".")))
        except (TypeError, ValueError):
            return cls()

    def __str__(self) -> str:
        return ".".join(map(str, self))


@lru_cache(maxsize=4096)
def checksum(*values: object) -> int:
    return zlib.crc32(repr(values).encode())


@dataclass
class Viewer:
    """One request's look at a chat."""

    chat: WebChat
    world: World
    now: float
    # The page's path and query.
    address: str
    # The browser's languages, best first.
    languages: tuple[str, ...]

    def __post_init__(self) -> None:
        self.move_to(self.address)

    def move_to(self, address: str) -> None:
        self.address = address
        self.payload, self.link = read_address(address)

    @property
    def study(self) -> str:
        """A reader's tab shows one study: that of its link, if it has one."""
        current = self.chat.person.current
        if current and (self.chat.researcher is not None or not self.link.study):
            return current.study
        return self.link.study

    @property
    def state(self) -> StudyState | None:
        return self.world.studies.get(self.study)

    @property
    def is_aside(self) -> bool:
        """Whether they have since gone on to another study, in another tab."""
        current = self.chat.person.current
        return current is not None and current.study != self.study

    @property
    def enrolment(self) -> Enrolment | None:
        for one in reversed(self.chat.person.enrolments):
            if one.study == self.study:
                return one
        return None

    @property
    def is_used(self) -> bool:
        """Whether a reader has a record in this browser, which the next person must not get."""
        person = self.chat.person
        has_record = bool(person.withdrawn) or any(one.consent for one in person.enrolments)
        return has_record and self.chat.researcher is None and not is_invitation(self.payload)

    @property
    def catalogues(self) -> Catalogues:
        state = self.state
        return state.edition.catalogues if state else self.world.catalogues

    @property
    def account(self) -> Account:
        """With the first of the browser's languages that we speak. The whole list could identify someone."""
        return Account(self.chat.address, _first_spoken(self.catalogues, self.languages), shared=True)

    @property
    def say(self) -> Catalogue:
        person, catalogues = self.chat.person, self.catalogues
        of_browser = person.app_language or _first_spoken(catalogues, self.languages)
        return catalogues.pick(person.language, of_browser, channel=CHANNEL)

    @property
    def title(self) -> str:
        if self.chat.researcher is not None or is_invitation(self.payload):
            return "Matura"
        state = self.state
        return (state.study.settings.title if state else "") or self.say("default_title")

    @property
    def has_other_id(self) -> bool:
        """Whether the link leads to a chat that began under another outside id, as on a shared computer."""
        given = self.link.outside_id
        enrolment = self.enrolment if given and self.chat.researcher is None else None
        if not (enrolment and enrolment.consent):
            return False
        return given != enrolment.outside_id and id_key(given) != id_key(enrolment.outside_id)

    def start(self) -> Command:
        link = self.link if self.link.study else None
        return Command(self.chat.address, self.now, self.account, "start", self.payload, link=link)

    def trial(self) -> Turn:
        """What following the link would do. Nothing of it is stored."""
        return respond(self.chat.person, self.start(), self.world)

    def leads_somewhere_new(self) -> bool:
        """A reload follows the link too, and must not add a copy of the card or undo a /stop."""
        chat, person = self.chat, self.chat.person
        if chat.researcher is not None:
            return bool(self.payload) or not chat.entries
        if person.card and chat.live is None:
            return True
        if not self.payload:
            return False
        if person.muted and person.current:
            return self.is_aside
        turn = self.trial()
        same_card = turn.card and person.card and turn.card.token == person.card.token
        before, after = person.current, turn.person.current
        same_id = before and after and before.outside_id == after.outside_id
        return not (same_card and same_id and [bool(one.card) for one in turn.messages] == [True])

    def view(self, cursor: Cursor, menu: tuple[tuple[str, str], ...] = ()) -> Json:
        chat, say, own, aside = self.chat, self.say, self.enrolment, self.is_aside
        entries, card = self._entries(), None if aside else chat.person.card
        live, unseen = (None, None) if aside else (chat.live, chat.unseen)
        has_ended = own is not None and own.status in ENDINGS
        unstored = self._way_back(entries) if aside and not has_ended else self._greeting()
        since = self._since(seen=unseen is None) if card else None
        # Once they read, the page is drawn afresh, which hides what they typed about themselves.
        has_begun = has_ended or bool(own and own.sittings)
        words = [(body["id"], body["text"]) for body in unstored]
        new = Cursor(
            max([entry.changed for entry in entries], default=0),
            len(entries),
            live.id if live else 0,
            checksum(say.language, self.title, chat.researcher, self.study, has_begun, *words),
            round(1000 * (since or 0)),
        )
        # A message is sent before it is changed, so these are the ones that the page should have.
        had = bisect_right(entries, cursor.changed, key=attrgetter("id"))
        reset = new.page != cursor.page or had != cursor.messages or new.changed < cursor.changed
        moved = (new.live, cursor.live) if new.live != cursor.live else ()
        bodies = [
            one.body if one is live or one.researcher or not one.body["card"] else one.body | {"buttons": []}
            for one in entries
            if reset or one.changed > cursor.changed or one.id in moved
        ]
        if reset:
            bodies = sorted(unstored + (bodies if chat.researcher else _masked(bodies)), key=itemgetter("id"))
        used = self.is_used
        return {
            "cursor": str(new),
            "reset": reset,
            "messages": bodies,
            "clock": self._clock(since) if card else None,
            "unseen": unseen.body["card"] if unseen else "",
            "typing": {"card": live.body["card"]} if live and live.body["typing"] else None,
            "reading": bool(card and own and card.prompt.step in _ABOUT_A_TEXT and not own.control),
            "used": used,
            "ended": used and (own is None or has_ended or own.status is Status.STOPPED),
            "toast": "",
            "address": None,
            "page": self.page(menu) if reset else None,
        }

    def _entries(self) -> list[Entry]:
        chat, study = self.chat, self.study
        if chat.researcher is not None or chat.person.current is None:
            return list(chat.entries.values())
        studies: dict[int | None, str] = {one.id: one.study for one in chat.person.enrolments}
        return [
            entry
            for entry in chat.entries.values()
            if (entry.body.get("study") or studies.get(entry.enrolment, study)) == study
        ]

    def _way_back(self, entries: list[Entry]) -> list[Json]:
        # A refusal or a goodbye says itself how to go on.
        if self.state is None or (entries and entries[-1].body.get("study")):
            return []
        button = Button(self.say("go_on"), f"{JOIN}:{self.study}")
        message = Message(self.chat.address, "", self.title, one_a_row(button))
        return [body_of(message, entries[-1].id + 1 if entries else 1)]

    def page(self, menu: tuple[tuple[str, str], ...] = ()) -> Json:
        say, researches = self.say, self.chat.researcher is not None
        words = {key.removeprefix("page_"): say(key) for key in say.messages if key.startswith("page_")}
        offered = menu if researches and menu else commands.menu(say)
        return {
            "language": say.language,
            "direction": locale(say.language).text_direction,
            "title": self.title,
            "words": words | {"time_left": say.messages["time_left"]},
            "menu": [{"command": name, "description": text} for name, text in offered],
            "uploads": researches,
        }

    def _greeting(self) -> list[Json]:
        """A visitor sees what the link leads to, but is stored only once they tap something."""
        if self.chat.is_known or not self.chat.greets or is_invitation(self.payload):
            return []
        turn = self.trial()
        card, bodies = turn.card, []
        for id, message in enumerate(turn.messages, 1):
            if card and card.token == message.card and card.prompt.step is Step.CONSENT:
                stamp = f"{GREETING}:{checksum(card.wording)}:{round(self.now * 1000)}"
                rows = tuple(
                    tuple(one._replace(data=one.data.replace(card.token, stamp)) for one in row)
                    for row in message.buttons
                )
                message = replace(message, buttons=rows, card=GREETING)
            bodies.append(body_of(message, id))
        return bodies

    def _since(self, *, seen: bool) -> float | None:
        card, receipt = self.chat.person.card, self.chat.receipt
        if card and card.since is None and seen and receipt and receipt.card == card.token:
            return receipt.at
        return card.since if card else None

    def _clock(self, since: float | None) -> Json | None:
        card, enrolment = self.chat.person.card, self.chat.person.current
        allowed = time_allowed(card, enrolment, self.world) if card and enrolment else None
        if card is None or allowed is None:
            return None
        left = allowed - card.spent - (0 if since is None else self.now - since)
        return {"left": round(max(0, left), 3), "running": since is not None}


@lru_cache(maxsize=1024)
def _first_spoken(catalogues: Catalogues, wishes: tuple[str, ...]) -> str:
    spoken = catalogues.languages
    return next((code for wish in wishes for code in (wish, parent_of(wish)) if code in spoken), "")


def _masked(bodies: list[Json]) -> list[Json]:
    """What was typed before the first text, such as a name, is not for the next person at this computer."""
    first = next((place for place, body in enumerate(bodies) if body["protected"]), len(bodies))
    return [body | {"text": "•••"} if body["mine"] else body for body in bodies[:first]] + bodies[first:]

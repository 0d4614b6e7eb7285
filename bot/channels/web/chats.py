"""Browsers' chats. A message is stored in the transaction that causes it, and shown once that is on disk."""

import asyncio
import json
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from pydantic_core import to_json

from bot.channels.web.batching import Batcher
from bot.conversation.events import Address, Command, Delivered, Event, Typed
from bot.conversation.outgoing import Menu, Message, Priority, Queued
from bot.conversation.records import Person, Step
from bot.runtime.engine import Engine, Transaction
from bot.store import web_messages

CHANNEL = "web"
Json = dict[str, Any]
MOST_MESSAGES = 500
_CHATS_IN_MEMORY = 12_000
_LONGEST_ECHO = 500
# A page that never says that it has shown a card must not hold the clock for ever.
UNSEEN_SECONDS = 5
# The page that acted gets the news in its reply. Its other tabs can wait until the card has been shown.
_GATHER_SECONDS = 0.5


class Entry(NamedTuple):
    """A message. `id` and `changed` come from one rising count: when it was sent, and last edited."""

    id: int
    changed: int
    # Whose it is. It goes when they go.
    enrolment: int | None
    researcher: int | None
    # As the page gets it.
    body: Json


@dataclass
class WebChat:
    """As it is on disk, with the few messages that are only held in memory."""

    person: Person
    researcher: int | None = None
    entries: dict[int, Entry] = field(default_factory=dict)
    # The last receipt for a card, which the person may not reflect yet.
    receipt: Delivered | None = None
    # False from a farewell until the link is opened again, so that it is not followed by an invitation.
    greets: bool = True

    @property
    def address(self) -> Address:
        return self.person.address

    @property
    def is_known(self) -> bool:
        return self.person.current is not None or self.researcher is not None

    @property
    def live(self) -> Entry | None:
        """The newest copy of the live card."""
        if card := self.person.card:
            for entry in reversed(self.entries.values()):
                if entry.body["card"] == card.token:
                    return entry
        return None

    @property
    def unseen(self) -> Entry | None:
        """The live card, if no page has shown it yet."""
        card, live, receipt = self.person.card, self.live, self.receipt
        if card is None or live is None or (card.since is not None and card.message_id == live.id):
            return None
        return None if receipt and (receipt.card, receipt.message_id) == (card.token, live.id) else live

    def update(self, person: Person, researcher: int | None) -> None:
        """Drop the messages of an enrolment or a researcher that is gone, as the database has."""
        enrolments = {one.id for one in person.enrolments}
        if researcher != self.researcher or any(one.id not in enrolments for one in self.person.enrolments):
            self.entries = {
                id: entry
                for id, entry in self.entries.items()
                if entry.enrolment in (None, *enrolments) and entry.researcher in (None, researcher)
            }
            self.greets = False
        self.person, self.researcher = person, researcher

    def add(self, entry: Entry) -> None:
        out_of_order = entry.id not in self.entries and entry.id < next(reversed(self.entries), 0)
        self.entries[entry.id] = entry
        if out_of_order:
            self.entries = dict(sorted(self.entries.items()))


def body_of(message: Message, id: int, *, mine: bool = False, language: str = "") -> Json:
    file = message.attachment
    return {
        "id": id,
        "mine": mine,
        "heading": message.heading.removesuffix(message.countdown),
        "text": message.text,
        "buttons": [[{"label": label, "data": data} for label, data in row] for row in message.buttons],
        "card": message.card,
        "protected": message.protected,
        "language": language,
        "typing": message.typing,
        "code": message.code,
        "part": message.part,
        "study": message.study,
        "file": {"name": file.name, "url": f"/files/{id}", "photo": file.photo} if file else None,
    } | ({"holds": asdict(message.holds)} if message.holds else {})


class Chats:
    def __init__(self, engine: Engine, batcher: Batcher, receipts: list[Event]) -> None:
        self._engine, self._batcher, self.receipts = engine, batcher, receipts
        self._chats: OrderedDict[Address, WebChat] = OrderedDict()
        self._wanted: set[Address] = set()
        self._reloads = self._count = 0
        self._news: WeakValueDictionary[Address, asyncio.Event] = WeakValueDictionary()
        # Researchers' menus are sent again at every start, so they need no storing.
        self.menus: dict[Address, tuple[tuple[str, str], ...]] = {}

    def next_number(self) -> int:
        """Microseconds of steady time, so that it rises across restarts and erasures."""
        self._count = max(self._count + 1, int(self._engine.clock.now() * 1e6))
        return self._count

    def at_hand(self, address: Address | None) -> WebChat:
        """Enough to choose a language, without a wait for the database."""
        return (address and self._chats.get(address)) or WebChat(Person(Address(CHANNEL, "")))

    def begin(self, address: Address) -> None:
        """For a cookie that has just been made, of which the database can know nothing."""
        self._remember({address: WebChat(Person(address))})

    async def get(self, address: Address) -> WebChat:
        while address not in self._chats:
            self._wanted.add(address)
            # Whoever gets the lock first reads for all who wait, as after a restart.
            await asyncio.shield(self._read_wanted())
        self._chats.move_to_end(address)
        return self._chats[address]

    async def _read_wanted(self) -> None:
        async with self._engine.lock:
            wanted, self._wanted = self._wanted, set()
            self._remember(await self._read([one for one in wanted if one not in self._chats]))

    async def file(self, address: Address, id: int) -> bytes | None:
        async with self._engine.lock:
            return await web_messages.file(self._engine.db, address.id, id)

    async def _read(self, addresses: Sequence[Address]) -> dict[Address, WebChat]:
        if not addresses:
            return {}
        rows = await web_messages.of_chats(self._engine.db, (one.id for one in addresses))
        chats = {}
        for address, person in (await self._engine.load_people(addresses)).items():
            entries = {
                id: Entry(id, changed, enrolment, researcher, json.loads(body))
                for id, changed, enrolment, researcher, body in rows[address.id]
            }
            chats[address] = WebChat(person, self._researcher(address), entries)
        return chats

    def _remember(self, chats: dict[Address, WebChat]) -> None:
        self._chats.update(chats)
        while len(self._chats) > _CHATS_IN_MEMORY:
            self._chats.popitem(last=False)

    def _researcher(self, address: Address) -> int | None:
        researcher = self._engine.researchers.get(address)
        return researcher.number if researcher else None

    async def store(self, tx: Transaction, queued: Sequence[Queued]) -> Callable[[], None]:
        """Store these messages, after what people typed. Returns what makes it all visible."""
        engine, pending = self._engine, self._batcher.pending
        typed = [event for id, event in tx.fresh.items() if event and id in pending and pending[id].echoes]
        # The chats whose rows may have been changed by SQL.
        outdated = tx.rewritten_chats if self._reloads == engine.reloads else set(self._chats)
        addressed = {item.chat for _, item in queued} | {event.chat for event in typed}
        touched = addressed | {address for address in tx.conversed if address.channel == CHANNEL}
        chats = {one: self._chats[one] for one in touched if one in self._chats and one not in outdated}
        chats |= await self._read([one for one in addressed if one not in chats])
        persons = await tx.people(chats)

        added: defaultdict[Address, list[Entry]] = defaultdict(list)
        rows = []
        for message, entry, lasting in self._entries(queued, typed, chats, persons):
            added[message.chat].append(entry)
            if lasting:
                file = message.attachment.content if message.attachment else None
                rows.append((message.chat.id, *entry[:4], to_json(entry.body).decode(), file))
        surplus = [
            (address, id)
            for address, entries in added.items()
            for id in list(chats[address].entries)[: -max(1, MOST_MESSAGES - len(entries))]
        ]
        await web_messages.save(tx.db, rows)
        await web_messages.delete(tx.db, [(address.id, id) for address, id in surplus])

        def publish() -> None:
            self._reloads = engine.reloads
            for address in outdated:
                self._chats.pop(address, None)
                self._wake(address)
            for address, id in surplus:
                del chats[address].entries[id]
            for _, item in queued:
                if isinstance(item, Menu) and item.priority is Priority.RESEARCH:
                    self.menus[item.chat] = item.commands
                elif isinstance(item, Message) and item.priority is Priority.RESEARCH and item.card:
                    # A researcher's buttons have no clock, only a guard against double taps.
                    self.receipts.append(Delivered(item.chat, self._batcher.now(), 0, item.card, item.edits))
            self._remember(chats)
            for address, chat in chats.items():
                chat.update(persons[address], self._researcher(address))
                for entry in added.get(address, ()):
                    chat.add(entry)
                self._wake(address)
            self._start_clocks_unless_shown([(one, card) for one in chats.values() if (card := one.unseen)])

        return publish

    def _entries(
        self,
        queued: Sequence[Queued],
        typed: Sequence[Event],
        chats: dict[Address, WebChat],
        persons: dict[Address, Person],
    ) -> Iterator[tuple[Message, Entry, bool]]:
        """Each new entry, and whether it is to be stored."""
        for event in typed:
            id, person = self.next_number(), persons[event.chat]
            echo = Message(event.chat, _as_typed(event))
            enrolment = person.current.id if person.current else None
            # What no question asked for is never stored.
            asked = chats[event.chat].live
            answered = bool(asked and asked.body["typing"] and isinstance(event, Typed) and person.card)
            answered = answered and any(
                isinstance(item, Message) and item.chat == event.chat and item.card for _, item in queued
            )
            yield echo, Entry(id, id, enrolment, None, body_of(echo, id, mine=True)), answered
        for _, message in queued:
            if isinstance(message, Message):
                changed, person = self.next_number(), persons[message.chat]
                id = message.edits or changed
                body = body_of(message, id, language=_language_read(message, person))
                if message.priority is Priority.RESEARCH:
                    entry = Entry(id, changed, None, self._researcher(message.chat), body)
                else:
                    entry = Entry(id, changed, person.current.id if person.current else None, None, body)
                yield message, entry, bool(entry.enrolment or entry.researcher)

    async def wait_for_news(self, address: Address) -> None:
        await self._news.setdefault(address, asyncio.Event()).wait()

    def _wake(self, address: Address) -> None:
        if news := self._news.pop(address, None):
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, news.set)

    def note_shown(self, chat: WebChat, at: float) -> None:
        if unseen := chat.unseen:
            chat.receipt = Delivered(chat.address, at, 0, unseen.body["card"], unseen.id)
            self.receipts.append(chat.receipt)

    def _start_clocks_unless_shown(self, cards: list[tuple[WebChat, Entry]]) -> None:
        due = self._batcher.now() + UNSEEN_SECONDS

        def start() -> None:
            for chat, card in cards:
                latest = self._chats.get(chat.address, chat)
                if (new := latest.unseen) and (new.id, new.body["card"]) == (card.id, card.body["card"]):
                    self.note_shown(latest, due)

        asyncio.get_running_loop().call_later(UNSEEN_SECONDS, start)

    async def start_unseen_cards(self, last_poll: float) -> None:
        """A page may have shown them as the last run ended. The time since then is refunded."""
        async with self._engine.lock:
            ids = await web_messages.with_unseen_card(self._engine.db, CHANNEL)
        for chat in await asyncio.gather(*(self.get(Address(CHANNEL, id)) for id in ids)):
            self.note_shown(chat, last_poll)


def _as_typed(event: Event) -> str:
    if isinstance(event, Command):
        return f"/{event.name} {event.argument}".strip()[:_LONGEST_ECHO]
    assert isinstance(event, Typed)
    return event.upload.name if event.upload else event.text[:_LONGEST_ECHO]


def _language_read(message: Message, person: Person) -> str:
    card, enrolment = person.card, person.current
    shows_material = card and card.token == message.card and card.prompt.step in (Step.PAGE, Step.QUESTION)
    return enrolment.sittings[-1].cell.language if shows_material and enrolment else ""

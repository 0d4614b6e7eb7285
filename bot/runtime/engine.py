"""Transactions: events go through the rules, and the new state is stored with the messages to send."""

import asyncio
from collections import Counter, OrderedDict, defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from random import SystemRandom

from bot.conversation.events import Address, Event, Tapped
from bot.conversation.judging import judged_together
from bot.conversation.outgoing import Menu, Message, Priority, Queued, Toast
from bot.conversation.records import Enrolment, Person
from bot.conversation.rules import respond
from bot.conversation.timers import next_timer
from bot.conversation.world import World
from bot.runtime.channel import Channel, Congestion
from bot.runtime.clock import Clock
from bot.store import enrolments, erasures, outbox, people, polls, researchers, studies
from bot.store.connection import Database

_PEOPLE_IN_MEMORY = 8000


def _for_channel(channel: Channel, queued: Iterable[Queued]) -> list[Queued]:
    return [one for one in queued if one.item.chat.channel == channel.name]


class Engine:
    """Holds in memory a copy of what the rules need; after a failed transaction it reads that again."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self.db, self.clock, self.started = db, clock, clock.now()
        self.channels: dict[str, Channel] = {}
        self.world = World(SystemRandom())
        self.people: OrderedDict[Address, Person] = OrderedDict()
        # By channel, since a timer fires only when its own channel has received that far.
        self.timers: defaultdict[str, dict[Address, float]] = defaultdict(dict)
        self.researchers: dict[Address, researchers.Researcher] = {}
        self.reader_key = b""
        self.outbox_ids = count(1)
        # By study, so that a job can tell whether any of its data was erased while it ran.
        self.erasures: Counter[str] = Counter()
        self.erasure_wanted = asyncio.Event()
        self.job_wanted = asyncio.Event()
        # Held for a transaction, and for what SQLite cannot do inside one.
        self.lock = asyncio.Lock()
        self._stale = True
        # How often the copy has been read again, for those who keep copies of their own.
        self.reloads = 0

    async def resume(self) -> None:
        self.reader_key = await people.reader_key(self.db)
        self.outbox_ids = count(max((one.id for one in await outbox.unsent(self.db)), default=0) + 1)

    async def add(self, channel: Channel) -> None:
        """Until then, its messages wait in the outbox."""
        async with self.lock:
            await channel.open(self)
            channel.send(_for_channel(channel, await outbox.unsent(self.db)))
            self.channels[channel.name] = channel

    async def load_people(self, addresses: Sequence[Address]) -> dict[Address, Person]:
        """As they are stored."""
        return {
            person.address: person
            for start in range(0, len(addresses), 500)
            for person in await people.load(self.db, self.reader_key, addresses[start : start + 500])
        }

    async def reload(self) -> None:
        self.reloads += 1
        self.people.clear()
        self.timers = await people.timers(self.db)
        self.researchers = await researchers.load(self.db)
        self.world.studies = await studies.load(self.db)
        self.world.occupancy = await enrolments.occupancy(self.db)
        self.world.outside_ids = await enrolments.outside_ids(self.db, self.reader_key)
        self.world.last_enrolment = await enrolments.last_id(self.db)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator["Transaction"]:
        """Nothing is said to anyone until all of it is on disk."""
        async with self.lock:
            tx = Transaction(self, self.db, self.world)
            async with self.db.transaction():
                if self._stale:
                    await self.reload()
                self._stale = True
                self.world.wall = self.clock.believed_wall()
                yield tx
                await tx.store_people()
                channels = self.channels
                deliveries = [await one.store(tx, _for_channel(one, tx.queued)) for one in channels.values()]
                # The messages of a channel that is off wait in the outbox.
                await outbox.queue(self.db, (q for q in tx.queued if q.item.chat.channel not in channels))
                heartbeat = polls.Heartbeat(self.clock.now(), self.clock.wall(), tx.last_polls)
                await polls.save_heartbeat(self.db, heartbeat)
            self._stale = False
            while len(self.people) > _PEOPLE_IN_MEMORY:
                self.people.popitem(last=False)
            for deliver in deliveries:
                deliver()


@dataclass
class Transaction:
    """One open transaction."""

    engine: Engine
    db: Database
    world: World
    queued: list[Queued] = field(default_factory=list)
    toasts: list[Toast] = field(default_factory=list)
    # The chats whose unsent messages are dropped, but for those to them as a researcher.
    dropped_chats: set[Address] = field(default_factory=set)
    # The chats whose conversation had a turn.
    conversed: set[Address] = field(default_factory=set)
    # The updates that were no repeats, by id.
    fresh: dict[int, Event | None] = field(default_factory=dict)
    # The outbox ids of messages that must not be sent after all.
    withdrawn: set[int] = field(default_factory=set)
    # What participants have erased, until the researchers' side has removed its copies.
    erased: list[Enrolment] = field(default_factory=list)
    # The chats whose stored messages were changed by SQL.
    rewritten_chats: set[Address] = field(default_factory=set)
    # When the batch that this transaction applies arrived, under its channel's name.
    last_polls: dict[str, float] = field(default_factory=dict)
    congestion: Congestion | None = None
    _before: dict[Address, Person] = field(default_factory=dict)
    _coming: defaultdict[str, Counter[Priority]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def now(self) -> float:
        return self.engine.clock.now()

    def send(self, item: Message | Menu) -> None:
        self._coming[item.chat.channel][item.priority] += 1
        self.queued.append(Queued(next(self.engine.outbox_ids), item))

    def answer_tap(self, event: Event, toast: str = "") -> None:
        if isinstance(event, Tapped):
            self.toasts.append(Toast(event.chat, event.query, toast))

    async def people(self, addresses: Collection[Address]) -> dict[Address, Person]:
        """As they are now. Those who are not in memory yet are read in one go."""
        known = self.engine.people
        known.update(await self.engine.load_people([one for one in addresses if one not in known]))
        return {one: known[one] for one in addresses}

    async def person(self, address: Address) -> Person:
        if address not in self.engine.people:
            await self.people([address])
        self.engine.people.move_to_end(address)
        return self.engine.people[address]

    async def converse(self, event: Event) -> None:
        engine, before = self.engine, await self.person(event.chat)
        channel = event.chat.channel
        if isinstance(event, Tapped):
            self.world.congested = self.congestion(self._coming[channel]) if self.congestion else frozenset()
        turn = respond(before, event, self.world)
        # A researcher's chat keeps the researchers' menu.
        menus = [turn.menu] if turn.menu and event.chat not in engine.researchers else []
        if turn.farewell:
            # The texts met outlive the enrolment, so they are stored while it still names their study.
            await self.store_people()
            await erasures.keep_traces(self.db, engine.reader_key, before.enrolments)
            self.world.outside_ids.withdrawn = await enrolments.withdrawals(self.db)
            self.erased += before.enrolments
            await self.erase(turn.farewell)
            if menus:
                await self.erase(menus.pop())
        self.conversed.add(event.chat)
        self._before.setdefault(event.chat, before)
        engine.people[event.chat] = turn.person
        changed = self.world.record(before, turn.person)
        if timer := next_timer(turn.person, self.world):
            engine.timers[channel][event.chat] = timer.at
        else:
            engine.timers[channel].pop(event.chat, None)
        if turn.drop_pending:
            await self._drop_pending(event.chat)
        for item in turn.messages + menus:
            self.send(item)
        self.answer_tap(event, turn.toast)
        for enrolment in changed:
            if enrolment.consent and (others := self.world.outside_ids.same_participant(enrolment)):
                await self.store_people()
                ids = [enrolment.id, *(one.enrolment for one in others)]
                arrivals = await enrolments.with_ids(self.db, ids)
                await self.amend(arrivals, judged_together(arrivals, self.world.studies[enrolment.study]))

    async def amend(self, before: Iterable[Enrolment], after: Iterable[Enrolment]) -> None:
        """Store changes to enrolments made from outside their conversations."""
        if changes := [(old, new) for old, new in zip(before, after, strict=True) if old != new]:
            await enrolments.save(self.db, [(old, new, "") for old, new in changes], self.now)
            self.world.swap((old for old, _ in changes), (new for _, new in changes))
            self.engine.people.clear()

    async def erase(self, confirmation: Message | Menu) -> None:
        """Send this once no trace is left of the rows that this transaction deletes."""
        await erasures.request(self.db, confirmation)
        self.rewritten_chats |= set(self.engine.researchers)
        self.engine.erasure_wanted.set()

    async def store_people(self) -> None:
        """Write out what the rules have changed so far, so that queries see it."""
        engine, touched, self._before = self.engine, self._before, {}
        changes = [
            people.Change(before, engine.people[address], engine.timers[address.channel].get(address))
            for address, before in touched.items()
            if engine.people[address] is not before
        ]
        await people.save(self.db, engine.reader_key, changes, self.now)
        for address in touched:
            if not engine.people[address].is_stored:
                del engine.people[address]

    async def _drop_pending(self, chat: Address) -> None:
        self.dropped_chats.add(chat)
        self.queued = [q for q in self.queued if q.item.chat != chat or q.item.priority is Priority.RESEARCH]
        await outbox.drop_pending(self.db, chat)

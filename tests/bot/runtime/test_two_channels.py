"""Two channels share one store and one study, and neither's trouble reaches the other's readers."""

from itertools import count

import pytest

from bot.conversation.events import Account, Address, Command, Delivered, Tapped
from bot.research import lifecycle, router
from bot.research.context import Context
from bot.runtime.channel import Batch, Span, Update
from bot.runtime.clock import Clock
from bot.runtime.dispatch import Dispatcher, ResearchSide
from bot.runtime.engine import Engine
from bot.runtime.incidents import Incidents
from bot.store import files, polls
from bot.store.connection import connect
from labs import quick_study


class Loopback:
    """A channel with one reader, which delivers at once. Its updates are numbered from 1."""

    def __init__(self, name):
        self.name = name
        self.account = Account(Address(name, f"{name}-reader"))
        self.receipts, self.received = [], []
        self.now, self._ids = 0, count(1)

    def send(self, queued):
        for id, message in queued:
            self.received.append(message)
            self.receipts.append(Delivered(message.chat, self.now, id, message.card, id))

    async def open(self, engine):
        self.engine = engine

    async def store(self, tx, queued):
        return lambda: self.send(queued)

    async def close(self, patience):
        pass

    async def act(self, kind, *details):
        event = kind(self.account.address, self.now, self.account, *details)
        await self.inbox.apply(Batch(self.now, [Update(next(self._ids), event)]))
        await self.inbox.apply(None)

    async def begin_reading(self):
        await self.act(Command, "start", "small")
        for label in ("I agree", "Good", "Start"):
            [data] = [one.data for row in self.received[-1].buttons for one in row if one.label == label]
            await self.act(Tapped, "query", data, None)


@pytest.fixture
async def reading(tmp_path):
    files.migrate(tmp_path / "matura.db")
    async with connect(tmp_path / "matura.db") as db:
        channels = Loopback("post"), Loopback("radio")
        engine = Engine(db, Clock())
        async with engine.transaction() as tx:
            await lifecycle.open_study(Context(tx), await lifecycle.add(Context(tx), quick_study(minutes=5)))
        research = ResearchSide(router.takes, router.do_chores, router.report_outage, router.remove_erased)
        for channel in channels:
            await engine.add(channel)
            channel.inbox = Dispatcher(engine, channel, research, Incidents())
            await channel.begin_reading()
        yield db, *channels


async def sittings(db):
    return await db.rows(
        """SELECT p.channel, s.status = 'running', outage, refunded FROM sittings s
        JOIN enrolments e ON e.id = enrolment JOIN people p ON p.id = person ORDER BY p.channel"""
    )


async def test_an_outage_is_refunded_only_on_its_own_channel(reading):
    db, post, radio = reading
    heard = len(radio.received)

    await post.inbox.apply(Batch(60, downtime=Span(0, 60), received_until=60))

    assert await sittings(db) == [("post", 1, 1, 60), ("radio", 1, 0, 0)]
    assert len(radio.received) == heard
    assert (await polls.heartbeat(db)).last_polls == {"post": 60, "radio": 0}


async def test_a_reader_who_cannot_be_stored_holds_up_no_other_readers_deadline(reading):
    db, post, _ = reading
    post.account = Account(Address("post", "second"))
    await post.begin_reading()
    await db.run(
        """CREATE TRIGGER faulty BEFORE INSERT ON people WHEN new.address = 'second'
        BEGIN SELECT raise(ABORT, 'no'); END"""
    )

    for now in (290, 400):
        await post.inbox.apply(Batch(now, received_until=now))

    assert sorted(row[:2] for row in await sittings(db)) == [("post", 0), ("post", 1), ("radio", 1)]


async def test_a_deadline_waits_for_the_readers_own_channel_and_for_no_other(reading):
    db, _, radio = reading

    # The first timer is the warning, and the second is the deadline.
    for now in (290, 400):
        await radio.inbox.apply(Batch(now, received_until=now))

    assert [row[:2] for row in await sittings(db)] == [("post", 1), ("radio", 0)]

"""One batch, one transaction: receipts, refunds, updates and timers, in the order that is fair to readers."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from sqlite3 import SQLITE_ERROR
from typing import NamedTuple

from bot.conversation.events import Address, Delivered, Downtime, Due, Event, Recovered
from bot.runtime.channel import Batch, Channel, Span
from bot.runtime.clock import roughly
from bot.runtime.engine import Engine, Transaction
from bot.runtime.incidents import Incidents, log
from bot.store import files, outbox, people, polls
from bot.store.connection import StoreUnavailable

# Any downtime is refunded. From this length readers are told too, and their sittings are flagged.
OUTAGE_SECONDS = 10
_RETRY_SECONDS = 0.5
_RECEIPT_SECONDS = 0.05
_TIMER_SECONDS = 0.2
_CHORE_SECONDS = 1
_PRUNE_SECONDS = 3600
_FIRST_PRUNE_SECONDS = 60
# A failure makes the engine read everything again, so a timer or chore that hit a bug waits this long.
_REST_SECONDS = 60
_CHORES = "chores"
# Paying thousands at once would hold up every tap. This many take about as long as a small batch of taps.
REFUNDS_AT_A_TIME = 100


class ResearchSide(NamedTuple):
    """What the researchers' side does within a batch."""

    # Handles an event and returns True, unless it belongs to a participant's conversation.
    takes: Callable[[Transaction, Event], Awaitable[bool]]
    do_chores: Callable[[Transaction], Awaitable[None]]
    # Gets the outage's length in seconds, and the number of sittings that it interrupted.
    report_outage: Callable[[Transaction, float, int], None]
    # Removes its copies of what the transaction has `erased`.
    remove_erased: Callable[[Transaction], Awaitable[None]]


class PendingRefunds(dict[Address, tuple[Span, ...]]):
    """The downtimes that each reader's clock has yet to get back. Whoever was owed first comes first."""

    def add(self, chats: Iterable[Address], downtime: Span) -> None:
        for chat in chats:
            owed = self.get(chat, ())
            if owed and owed[-1].until == downtime.since:
                self[chat] = (*owed[:-1], Span(owed[-1].since, downtime.until))
            else:
                self[chat] = (*owed, downtime)

    def take(self, chats: Sequence[Address]) -> list[Downtime]:
        """The events that pay these readers."""
        return [Downtime(chat, until, since) for chat in chats for since, until in self.pop(chat, ())]


class Dispatcher:
    """Applies one channel's batches. Its downtimes and timers touch no reader on another channel."""

    def __init__(
        self, engine: Engine, channel: Channel, research: ResearchSide, incidents: Incidents
    ) -> None:
        self._engine = engine
        self._channel = channel
        self._research = research
        self._incidents = incidents
        self._timers_at = self._chores_at = 0.0
        self._prune_at = engine.clock.now() + _FIRST_PRUNE_SECONDS
        self._resting: dict[Address, float] = {}
        # The first is changed during a transaction. It counts only once that is on disk.
        self._owed = self._owed_at_commit = PendingRefunds()
        # What the transaction is doing, so that a bug can be pinned on one event, and what it leaves out.
        self._doing: object = None
        self._skipped: set[object] = set()

    @property
    def _timers(self) -> dict[Address, float]:
        return self._engine.timers[self._channel.name]

    def next_timer(self) -> float:
        """A batch that has received everything until this time lets a timer fire."""
        if self._owed_at_commit:
            return self._timers_at
        timers, resting = self._timers, self._resting
        times = (max(at, resting.get(chat, 0)) for chat, at in timers.items()) if resting else timers.values()
        return max(min(times, default=math.inf), self._timers_at)

    async def apply(self, batch: Batch | None) -> None:
        """Returns once the batch is on disk, however long the database takes to allow that."""
        while not await self.try_to_apply(batch):
            pass

    async def try_to_apply(self, batch: Batch | None) -> bool:
        """False, after a pause, if the database cannot be written to. Nothing of the batch is then stored."""
        skipped: set[object] = set()
        while True:
            try:
                await self._attempt(batch, skipped)
                return True
            except Exception as error:
                culprit, self._doing = self._doing, None
                # Skipping the events that meet damage would confirm answers that were never stored.
                if files.is_damage(error):
                    raise
                # A faulty statement raises the same type as a full disk, but waiting will not mend it.
                is_faulty = getattr(error, "sqlite_errorcode", 0) == SQLITE_ERROR
                if isinstance(error, StoreUnavailable) and not is_faulty:
                    self._incidents.note(f"Cannot write to the database ({error}); trying again")
                    await asyncio.sleep(_RETRY_SECONDS)
                    return False
                if culprit in skipped:
                    raise
                # What has failed with a bug is left out of the next try, so that it holds up nobody.
                skipped.add(culprit)
                self._set_aside(culprit, error)

    def _set_aside(self, culprit: object, error: Exception) -> None:
        if culprit:
            self._incidents.note_bug("handle an event", error)
        until = self._engine.clock.now() + _REST_SECONDS
        if isinstance(culprit, Due):
            self._resting[culprit.chat] = until
        elif culprit == _CHORES:
            self._chores_at = until

    async def keep_storing_receipts(self) -> None:
        """Between polls too, so that a crash sends few messages twice."""
        receipts = self._channel.receipts
        while True:
            first = receipts[:1]
            await asyncio.sleep(_RECEIPT_SECONDS)
            # While polls come quickly they store the receipts, and a transaction is saved.
            if first and first == receipts[:1]:
                await self.apply(None)

    async def finish(self, patience: float) -> None:
        """Send what can be sent in a moment, and note it, so that the next run does not send it again."""
        await self._channel.close(patience)
        if self._channel.receipts:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.apply(None), patience)

    async def _attempt(self, batch: Batch | None, skipped: set[object]) -> None:
        async with self._engine.transaction() as tx:
            self._skipped = skipped
            self._owed = PendingRefunds(self._owed_at_commit)
            receipts = list(self._channel.receipts)
            # A message that was never in the outbox has the id 0.
            sent = [one.outbox_id for one in receipts if isinstance(one, Delivered) and one.outbox_id]
            await outbox.mark_sent(tx.db, sent)
            # Only a card's delivery matters to the rules, since it starts a clock.
            await self._handle(tx, [one for one in receipts if not isinstance(one, Delivered) or one.card])
            if batch:
                await self._handle_updates(tx, batch)
                await self._handle_what_is_due(tx, batch)
        del self._channel.receipts[: len(receipts)]
        self._owed_at_commit = self._owed
        down = batch.downtime.seconds if batch and batch.downtime else 0
        if down >= OUTAGE_SECONDS:
            log.warning("Was out of touch for %s; running sittings get that time back", roughly(down))
        elif down and self._timers:
            self._incidents.note("Readers' clocks stood still while taps could not be received", logging.INFO)

    async def _handle_updates(self, tx: Transaction, batch: Batch) -> None:
        """Clocks get a downtime back before any tap that it held up is judged."""
        channel, now, downtime = self._channel.name, batch.arrived, batch.downtime
        tx.congestion = batch.congestion
        if batch.updates:
            log.debug("%d updates", len(batch.updates))
        fresh = await polls.note_updates(tx.db, channel, [update.id for update in batch.updates], now)
        tx.fresh = {update.id: update.event for update in batch.updates if update.id in fresh}
        events = [event for event in tx.fresh.values() if event]
        if downtime and downtime.seconds >= OUTAGE_SECONDS:
            await tx.store_people()
            interrupted = await people.in_sittings(tx.db, channel)
            owed = {*self._timers, *interrupted}
            refunds = [Downtime(chat, downtime.until, downtime.since, outage=True) for chat in owed]
            await self._handle(tx, [*refunds, *events, *(Recovered(chat, now) for chat in interrupted)])
            self._research.report_outage(tx, downtime.seconds, len(interrupted))
            return
        if downtime:
            self._owed.add(self._timers, downtime)
        await self._handle(tx, events)

    async def _handle_what_is_due(self, tx: Transaction, batch: Batch) -> None:
        now, until, owed = batch.arrived, batch.received_until, self._owed
        # A try that failed has moved the time for timers on, but has fired none.
        if until is not None and (until >= self._timers_at or self._skipped):
            due = [chat for chat, at in self._timers.items() if at <= until]
            await self._handle(tx, [Due(chat, now) for chat in due if self._resting.get(chat, 0) <= until])
            self._timers_at = until + _TIMER_SECONDS
        # While taps are queueing no timer fires, so many readers who do nothing can wait for their refunds.
        if until is not None or len(owed) <= REFUNDS_AT_A_TIME:
            await self._handle(tx, owed.take(list(islice(owed, REFUNDS_AT_A_TIME))))
        # What is still owed is in memory only. After a crash, the restart's own downtime then covers it.
        tx.last_polls[self._channel.name] = next((spans[0].since for spans in owed.values()), now)
        if now >= self._chores_at:
            await tx.store_people()
            self._doing = _CHORES
            await self._research.do_chores(tx)
            # A restart on a wrong date ages every id, even those that the channel is about to repeat.
            if not batch.updates and now >= self._prune_at:
                await polls.forget_old_updates(tx.db, self._channel.name, now)
                self._prune_at = now + _PRUNE_SECONDS
            self._doing = None
            self._chores_at = now + _CHORE_SECONDS

    async def _handle(self, tx: Transaction, events: Sequence[Event]) -> None:
        # Nothing happens to a reader before their clock is right.
        events = [*self._owed.take([event.chat for event in events]), *events]
        # After a failure, people are read and stored one at a time, so that it can be pinned on one of them.
        careful = bool(self._skipped)
        if not careful:
            await tx.people({event.chat for event in events if not event.chat.group})
        for event in events:
            if careful and event in self._skipped:
                continue
            self._doing = event
            if not await self._research.takes(tx, event):
                await tx.converse(event)
            if tx.erased:
                await self._research.remove_erased(tx)
            if careful:
                await tx.store_people()
        self._doing = None

"""One batch, one transaction: receipts, refunds, updates and timers, in the order that is fair to readers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.conversation.world import Phase
from bot.engine import Engine, Work
from bot.events import Delivered, Due, Event, Gap, Recovered
from bot.faults import Faults, log
from bot.research import desk, digests, lifecycle
from bot.research.office import Office
from bot.research.wording import roughly, say
from bot.store import people, traffic
from bot.store.connection import StoreUnavailable

# Any gap is refunded. From this length readers are told too, and their sittings are flagged.
OUTAGE_SECONDS = 10
# Researchers hear of an outage that met no reader only if it was this long.
_QUIET_OUTAGE_SECONDS = 300
_RETRY_SECONDS = 0.5
_RECEIPT_SECONDS = 0.05
_TIMER_SECONDS = 0.2
_CHORE_SECONDS = 1
_PRUNE_SECONDS = 3600


class Update(NamedTuple):
    id: int
    event: Event | None


@dataclass(frozen=True)
class Batch:
    """What one poll brought."""

    arrived: float
    updates: Sequence[Update] = ()
    gap_since: float | None = None
    # Everything tapped before this time is in this batch or an earlier one.
    heard_until: float | None = None


class Dispatcher:
    def __init__(self, engine: Engine, faults: Faults) -> None:
        self._engine, self._faults = engine, faults
        self._timers_at = self._chores_at = self._prune_at = 0.0

    def has_overdue(self, now: float) -> bool:
        return now >= self._timers_at and any(due <= now for due in self._engine.timers.values())

    async def apply(self, batch: Batch | None) -> None:
        """Returns once the batch is on disk, however long the database takes to allow that."""
        # What has failed once with a bug is left out of the next try, so that it holds up nobody.
        skipped: set[object] = set()
        careful = False
        while True:
            attempt = _Attempt(skipped, careful)
            try:
                async with self._engine.transaction() as work:
                    await self._apply(work, batch, attempt)
                    attempt.doing = None
            except StoreUnavailable as error:
                self._faults.note(f"Cannot write to the database ({error}); nothing is lost, trying again")
                await asyncio.sleep(_RETRY_SECONDS)
            except Exception as error:
                if attempt.doing is None and careful:
                    raise
                if attempt.doing is not None:
                    self._faults.note_bug("handle an event", error)
                    skipped.add(attempt.doing)
                careful = True
            else:
                return

    async def keep_storing_receipts(self) -> None:
        """Between polls too, so that a crash sends few messages twice."""
        sender = self._engine.sender
        while True:
            await sender.has_receipts.wait()
            await asyncio.sleep(_RECEIPT_SECONDS)
            sender.has_receipts.clear()
            if sender.receipts:
                await self.apply(None)

    async def _apply(self, work: Work, batch: Batch | None, attempt: "_Attempt") -> None:
        receipts = work.take_receipts()
        await traffic.strike(work.db, [one.outbox_id for one in receipts if isinstance(one, Delivered)])
        await attempt.handle(work, [one for one in receipts if not isinstance(one, Delivered) or one.card])
        if batch is None:
            return
        work.poll = now = batch.arrived
        if batch.updates:
            log.debug("%d updates, %d delivery receipts", len(batch.updates), len(receipts))
        if batch.gap_since is not None:
            await attempt.handle(work, [Gap(chat, now, batch.gap_since) for chat in self._engine.timers])
        fresh = await traffic.note_updates(work.db, [update.id for update in batch.updates], now)
        events = {update.id: update.event for update in batch.updates if update.id in fresh}
        await attempt.handle(work, [event for event in events.values() if event])
        if batch.gap_since is not None and now - batch.gap_since >= OUTAGE_SECONDS:
            await self._announce_outage(work, attempt, now, now - batch.gap_since)
        if batch.heard_until is not None and batch.heard_until >= self._timers_at:
            due = [chat for chat, at in self._engine.timers.items() if at <= batch.heard_until]
            await attempt.handle(work, [Due(chat, now) for chat in due])
            self._timers_at = batch.heard_until + _TIMER_SECONDS
        if now >= self._chores_at and "chores" not in attempt.skipped:
            attempt.doing = "chores"
            await self._do_chores(work, now)

    async def _announce_outage(self, work: Work, attempt: "_Attempt", now: float, seconds: float) -> None:
        await work.store_people()
        chats = await people.in_sittings(work.db)
        await attempt.handle(work, [Recovered(chat, now) for chat in chats])
        log.warning("Out of touch for %s; %d running sittings were refunded", roughly(seconds), len(chats))
        is_open = any(run.phase is Phase.OPEN for run in work.world.runs.values())
        if chats or (is_open and seconds >= _QUIET_OUTAGE_SECONDS):
            Office(work).tell_everyone(say("outage", duration=roughly(seconds), count=len(chats)))

    async def _do_chores(self, work: Work, now: float) -> None:
        office = Office(work)
        await work.store_people()
        await lifecycle.attend(office)
        await digests.send_due(office)
        for error in self._faults.take_recurring():
            office.tell_everyone(say("recurring", error=error))
        if now >= self._prune_at:
            await traffic.forget_old_updates(work.db, now)
            self._prune_at = now + _PRUNE_SECONDS
        self._chores_at = now + _CHORE_SECONDS


@dataclass
class _Attempt:
    """One try at a batch. It tracks what it is doing, so that a bug can be pinned on one event."""

    skipped: set[object]
    # Store after each event, since a failure while storing many cannot be pinned on any.
    careful: bool
    doing: object = None

    async def handle(self, work: Work, events: Sequence[Event]) -> None:
        await work.fetch(event.chat for event in events if event.chat > 0)
        for event in events:
            if self.skipped and event in self.skipped:
                continue
            self.doing = event
            if not await desk.takes(work, event):
                await work.converse(event)
            if self.careful:
                await work.store_people()
        self.doing = None

"""The queue behind `getUpdates`, and waiting for news without polling."""

import asyncio
import math
import random
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from bot.simulator.calls import ApiError, Json

T = TypeVar("T")
BATCH = 100
TAP_LIFE = 150
MESSAGE_LIFE = 24 * 3600
# An offset further than this past the queue's tail confirms nothing.
OFFSET_SLACK = 10
LONGEST_POLL = 50
# Against busy polling: a poll that repeats the last one's offset within so many seconds of its start
# is held for at least that long if nothing comes, or is given one update only.
STRETCH_SECONDS = 3
CUT_SECONDS = 0.5
# A 409 that follows another within this time is held back for as long.
CONFLICT_SECONDS = 3


class Notifier:
    """Wakes whoever waits on it or on its parent. Each chat has its own, so a change wakes few tasks."""

    def __init__(self, parent: "Notifier | None" = None) -> None:
        self._parent = parent
        self._event = asyncio.Event()

    def announce(self) -> None:
        self._event.set()
        self._event.clear()
        if self._parent:
            self._parent.announce()

    async def until(self, condition: Callable[[], T | None], timeout: float | None) -> T:
        """Wait until the condition returns a true value, and return that value."""
        async with asyncio.timeout(timeout):
            while not (value := condition()):
                await self._event.wait()
        return value


@dataclass(slots=True)
class QueuedUpdate:
    id: int
    kind: str
    body: Json
    at: float
    fetched_at: float | None = None
    confirmed: bool = False

    @property
    def fetched(self) -> bool:
        return self.fetched_at is not None

    @property
    def expires_at(self) -> float:
        return self.at + (TAP_LIFE if self.kind == "callback_query" else MESSAGE_LIFE)


class Updates:
    def __init__(self, now: Callable[[], float], changes: Notifier) -> None:
        self.pending: deque[QueuedUpdate] = deque()
        # Empty allows every kind.
        self.allowed: list[str] = []
        self.webhook = ""
        self._now = now
        self._changes = Notifier(changes)
        self._next_id = random.randrange(500_000_000, 900_000_000)
        self._long_polls = 0
        self._last_offset, self._last_start, self._last_conflict = -1, -math.inf, -math.inf
        self._last_batch: list[QueuedUpdate] = []
        self._repeats: list[QueuedUpdate] = []

    @property
    def drained(self) -> bool:
        """Whether the bot has confirmed every update."""
        return not self.pending and not self._repeats

    def push(self, kind: str, body: Json) -> QueuedUpdate:
        update = QueuedUpdate(self._next_id, kind, body, self._now())
        if not self.allowed or kind in self.allowed:
            self._next_id += 1
            self.pending.append(update)
            self._changes.announce()
        return update

    def push_unparsable(self) -> QueuedUpdate:
        """A message that lacks required fields, and has others of the wrong type."""
        return self.push("message", {"message_id": "?", "date": "never", "chat": 7, "from": [None]})

    def repeat(self, *updates: QueuedUpdate) -> None:
        """Hand these out once more, confirmed or not. The default is the last batch."""
        self._repeats = list(updates or self._last_batch)[:BATCH]
        self._changes.announce()

    async def lower_ids(self, to: int = 1000, timeout: float = 10) -> None:
        """Start the ids again, as Telegram may after a quiet week. It waits for an empty queue."""
        await self._changes.until(lambda: self.drained, timeout)
        self._next_id = to

    def set_webhook(self, url: str) -> None:
        self.webhook = url
        self._changes.announce()

    async def poll(self, offset: int, limit: int, timeout: float) -> list[Json]:
        if self.webhook:
            raise await self._conflict(
                "can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first"
            )
        limit, timeout = min(max(limit, 1), BATCH), min(timeout, LONGEST_POLL)
        since_last = self._now() - self._last_start
        if offset == self._last_offset and since_last < STRETCH_SECONDS:
            timeout = max(timeout, STRETCH_SECONDS)
        if offset == self._last_offset and since_last < CUT_SECONDS:
            limit = 1
        self._last_offset, self._last_start = offset, self._now()
        while self.pending and self.pending[0].id < offset <= self._next_id + OFFSET_SLACK:
            self.pending.popleft().confirmed = True
        self._changes.announce()
        batch = self._batch(limit)
        if timeout > 0 and not batch:
            batch = await self._wait(limit, timeout)
        for update in batch:
            update.fetched_at = update.fetched_at or self._now()
        self._last_batch = batch or self._last_batch
        del self._repeats[: len(batch)]
        self._changes.announce()
        return [{"update_id": update.id, update.kind: update.body} for update in batch]

    async def _wait(self, limit: int, timeout: float) -> list[QueuedUpdate]:
        """A poll that has to wait ends any other waiting poll with a 409."""
        self._long_polls += 1
        mine = self._long_polls
        self._changes.announce()
        with suppress(TimeoutError):
            await self._changes.until(
                lambda: self.webhook or mine != self._long_polls or self._batch(limit), timeout
            )
        if self.webhook:
            raise await self._conflict("terminated by setWebhook request")
        if mine != self._long_polls:
            raise await self._conflict(
                "terminated by other getUpdates request; make sure that only one bot instance is running"
            )
        return self._batch(limit)

    async def _conflict(self, reason: str) -> ApiError:
        if self._now() - self._last_conflict < CONFLICT_SECONDS:
            await asyncio.sleep(CONFLICT_SECONDS)
        else:
            self._last_conflict = self._now()
        return ApiError(409, f"Conflict: {reason}")

    def _batch(self, limit: int) -> list[QueuedUpdate]:
        now = self._now()
        if any(update.expires_at < now for update in islice(self.pending, limit)):
            self.pending = deque(update for update in self.pending if update.expires_at >= now)
        return [*self._repeats, *islice(self.pending, limit)][:limit]

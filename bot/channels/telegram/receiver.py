"""The polling loop. Telegram learns that updates arrived only from the poll after their transaction."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from bot.channels.telegram.api import BotApi, Json
from bot.channels.telegram.sender import Sender, seconds_to_wait
from bot.channels.telegram.updates import UNREADABLE, event_from
from bot.conversation.events import Action, Typed
from bot.runtime.channel import Batch, Span, Update
from bot.runtime.clock import Clock
from bot.runtime.dispatch import Dispatcher
from bot.runtime.incidents import Incidents, log
from content.problems import Refusal

# Telegram holds a poll for at least this long if it repeats the last one's offset sooner than this.
# It is the shortest wait that an idle bot can count on.
POLL_SECONDS = 3
# A reply holds at most 100 updates and 4 MiB, and an update at most 64 KiB. So this many may not be all.
_FULL_BATCH = 63
# How much longer than it was asked to wait a healthy poll may take.
_SLACK_SECONDS = 1.5
# For a server that answers at once when it is asked to wait.
_SHORTEST_IDLE_SECONDS = 0.25
# One dead connection is given up soon enough to be no outage. Further tries allow for a slow line.
_FIRST_PATIENCE_SECONDS = POLL_SECONDS + 3
_RETRY_SECONDS = (0.1, 0.25, 0.5, 1, 2, 3)
# Two pollers keep interrupting each other. The one that has just started gives way.
_NEWCOMER_SECONDS = 10


class PollResult(NamedTuple):
    # Everything tapped before this time is in this batch or an earlier one. None if some may be left.
    until: float | None
    downtime: Span | None
    # For how long a downtime may have held this batch back.
    unheard: float


class PollTracker:
    """What a poll proves: up to when every tap has been heard, and when the bot could not hear at all.

    Taps carry no time, so readers' clocks rest on this.
    """

    def __init__(self, last_poll: float | None) -> None:
        # When a poll last brought all that there was, or a downtime ended.
        self._caught_up = last_poll
        self._broken, self._behind = True, False
        # The start of a downtime whose updates may not all have come yet.
        self._held_since: float | None = None
        # The latest poll. With the offset of the one before, Telegram may cut its batch to one update.
        self._offset: int | None = None
        self.asked = -math.inf
        self._seconds = 0
        self._repeats = False
        # Spent on refunds since `_caught_up`. If that counted as downtime too, refunds would never end.
        self.refund_seconds = 0.0

    def plan(self, offset: int | None, now: float, next_timer: float) -> int:
        """How long Telegram is to wait for an update: until just after the next timer, if it allows that."""
        self._repeats = offset == self._offset
        if self._repeats and now - self.asked < POLL_SECONDS:
            self._seconds = POLL_SECONDS
        elif self._broken or self._behind or self._held_since is not None:
            self._seconds = 0
        else:
            self._seconds = math.ceil(min(max(next_timer - now, 0), POLL_SECONDS))
        self._offset, self.asked = offset, now
        return self._seconds

    def failed(self) -> None:
        self._broken = True

    def answered(self, now: float, count: int) -> PollResult:
        downtime = self._downtime(now, count)
        if downtime or not self._behind or count < _FULL_BATCH:
            self._caught_up, self.refund_seconds = now, 0
        self._broken, self._behind = False, count >= _FULL_BATCH
        if downtime and self._held_since is None:
            self._held_since = downtime.since
        unheard = 0 if self._held_since is None else now - self._held_since
        if self._behind or (count == 1 and self._repeats):
            return PollResult(None, downtime, unheard)
        self._held_since = None
        waited_in_vain = count == 0 and now >= self.asked + self._seconds
        return PollResult(self.asked + self._seconds if waited_in_vain else self.asked, downtime, unheard)

    def _downtime(self, now: float, count: int) -> Span | None:
        if self._caught_up is None:
            return None
        # A tap is heard as soon as a poll is waiting, unless it is queued behind others.
        listening = now if self._behind else self.asked
        away = listening - self._caught_up
        was_away = self._broken or away > _SLACK_SECONDS / 2 + self.refund_seconds
        if now - self.asked > self._seconds + _SLACK_SECONDS:
            # A late reply that is empty still shows that nobody tapped while Telegram waited.
            return Span(self._caught_up if was_away or count else self.asked + self._seconds, now)
        return Span(self._caught_up, listening) if was_away else None


class Receiver:
    def __init__(
        self, api: BotApi, username: str, sender: Sender, clock: Clock, incidents: Incidents
    ) -> None:
        self._api, self._username, self._sender = api, username, sender
        self._clock, self._incidents = clock, incidents
        self._started = clock.now()

    async def run(self, inbox: Dispatcher, last_poll: float | None) -> None:
        clock, tracker = self._clock, PollTracker(last_poll)
        offset, failures = None, 0
        while True:
            seconds = tracker.plan(offset, clock.now(), inbox.next_timer())
            try:
                async with asyncio.timeout(None if failures else _FIRST_PATIENCE_SECONDS):
                    fetched = await self._api.updates(offset, seconds)
            except (TelegramError, TimeoutError) as error:
                tracker.failed()
                failures, self._sender.offline = failures + 1, True
                await asyncio.sleep(await self._after_failure(error, failures))
                continue
            now, failures, self._sender.offline = clock.now(), 0, False
            heard = tracker.answered(now, len(fetched))
            updates = [update for raw in fetched if (update := self._read(raw, now, heard.unheard))]
            worked = time.process_time()
            await inbox.apply(
                Batch(now, updates, heard.downtime, heard.until, self._sender.limiter.congested)
            )
            if heard.downtime:
                tracker.refund_seconds = time.process_time() - worked
            # The last id, not the highest, and none once all is confirmed: ids can go down.
            offset = updates[-1].id + 1 if updates else None
            if seconds and not updates:
                await asyncio.sleep(tracker.asked + _SHORTEST_IDLE_SECONDS - clock.now())

    def _read(self, raw: Json, now: float, unheard: float) -> Update | None:
        id = raw.get("update_id") if isinstance(raw, dict) else None
        if not isinstance(id, int):
            return None
        try:
            event = event_from(raw, now, self._username)
        except UNREADABLE:
            self._incidents.note("Skipped an update that could not be read")
            return Update(id, None)
        if unheard and isinstance(event, Typed):
            unheard = min(unheard, self._age(raw["message"]))
        return Update(id, replace(event, unheard=unheard) if unheard and isinstance(event, Action) else event)

    def _age(self, message: Json) -> float:
        """Unlike a tap, a message says when it was sent. A future date means that our clock is wrong."""
        date = message.get("date")
        age = self._clock.wall() - date if isinstance(date, int) else -1
        return age if age >= 0 else math.inf

    async def _after_failure(self, error: Exception, failures: int) -> float:
        """Returns how long to wait before the next poll."""
        if isinstance(error, InvalidToken):
            raise Refusal(
                "Telegram no longer accepts the token. Get a new one from @BotFather, and start again."
            )
        if isinstance(error, RetryAfter):
            return seconds_to_wait(error)
        if isinstance(error, Conflict) and "webhook" in error.message.lower():
            self._incidents.note("Removed a webhook that was set for this bot, since Matura polls")
            with suppress(TelegramError):
                await self._api.drop_webhook()
        elif isinstance(error, Conflict):
            if self._clock.now() - self._started < _NEWCOMER_SECONDS:
                raise Refusal("Another program is already running with this token. Stop it first.")
            self._incidents.note("Another program is polling with this bot's token, and may take its answers")
            return _RETRY_SECONDS[0]
        elif failures == len(_RETRY_SECONDS):
            log.warning("Cannot reach Telegram (%s); trying again", error)
        return _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS)) - 1]

"""The polling loop. Telegram learns that updates arrived only from the poll after their transaction."""

import asyncio
import time
from contextlib import suppress

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError, TimedOut

from bot.delivery.api import MOST_UPDATES, Api, Json
from bot.delivery.sender import seconds_to_wait
from bot.delivery.updates import UNREADABLE, event_from
from bot.dispatch import Batch, Dispatcher, Update
from bot.engine import Engine
from bot.faults import Faults, log
from content.problems import Refusal

# Short, because a deadline waits for a poll and a gap is measured from the last one.
_POLL_SECONDS = 1
_SLACK_SECONDS = 1.5
# One dead connection is given up soon enough to be no outage. Further tries allow for a slow line.
_FIRST_PATIENCE_SECONDS = 5
_RETRY_SECONDS = (0.1, 0.25, 0.5, 1, 2, 3)
# Two pollers keep interrupting each other. The one that has just started gives way.
_NEWCOMER_SECONDS = 10


class Receiver:
    def __init__(self, api: Api, engine: Engine, dispatcher: Dispatcher, faults: Faults) -> None:
        self._api, self._engine, self._dispatcher, self._faults = api, engine, dispatcher, faults
        self._started = engine.clock.now()

    async def run(self, last_poll: float | None) -> None:
        clock, offset = self._engine.clock, None
        failures, refunding = 0, 0.0
        while True:
            asked = clock.now()
            try:
                fetched = await self._poll(offset, retry=bool(failures))
            except TelegramError as error:
                failures, self._faults.offline = failures + 1, True
                await asyncio.sleep(await self._after_failure(error, failures))
                continue
            now, self._faults.offline = clock.now(), False
            unbroken = last_poll is None or (
                not failures
                and last_poll >= self._started
                and now - last_poll < _POLL_SECONDS + _SLACK_SECONDS + refunding
            )
            updates = [update for raw in fetched if (update := self._read(raw, now))]
            # A full batch may have left taps behind that were made in time.
            heard_until = asked if len(fetched) < MOST_UPDATES else None
            worked = time.process_time()
            await self._dispatcher.apply(Batch(now, updates, None if unbroken else last_poll, heard_until))
            # Were the work of refunding a crowd a gap itself, every clock would stand still for good.
            refunding = 0 if unbroken else time.process_time() - worked
            # The last id, not the highest, and none once all is confirmed: ids can go down.
            offset = updates[-1].id + 1 if updates else None
            last_poll, failures = now, 0

    async def _poll(self, offset: int | None, *, retry: bool) -> list[Json]:
        overdue = not retry and self._dispatcher.has_overdue(self._engine.clock.now())
        try:
            async with asyncio.timeout(None if retry else _FIRST_PATIENCE_SECONDS):
                return await self._api.updates(offset, 0 if overdue else _POLL_SECONDS)
        except TimeoutError:
            raise TimedOut from None

    def _read(self, raw: Json, now: float) -> Update | None:
        id = raw.get("update_id") if isinstance(raw, dict) else None
        if not isinstance(id, int):
            return None
        try:
            return Update(id, event_from(raw, now, self._engine.username))
        except UNREADABLE:
            self._faults.note("Skipped an update that could not be read")
            return Update(id, None)

    async def _after_failure(self, error: TelegramError, failures: int) -> float:
        """Returns how long to wait before the next poll."""
        if isinstance(error, InvalidToken):
            raise Refusal(
                "Telegram no longer accepts the token. Get a new one from @BotFather, and start again."
            )
        if isinstance(error, RetryAfter):
            return seconds_to_wait(error)
        if isinstance(error, Conflict) and "webhook" in error.message.lower():
            self._faults.note("Removed a webhook that was set for this bot, since Matura polls")
            with suppress(TelegramError):
                await self._api.drop_webhook()
        elif isinstance(error, Conflict):
            if self._engine.clock.now() - self._started < _NEWCOMER_SECONDS:
                raise Refusal("Another program is already running with this token. Stop it first.")
            self._faults.note("Another program is polling with this bot's token, and may take its answers")
            return _RETRY_SECONDS[0]
        elif failures == len(_RETRY_SECONDS):
            log.warning("Cannot reach Telegram (%s); trying again", error.message)
        return _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS)) - 1]

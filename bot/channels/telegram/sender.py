"""Sending the outbox: in order within a chat, and with no chat's trouble holding up another."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TypeVar

from telegram.error import BadRequest, ChatMigrated, Forbidden, InvalidToken, RetryAfter, TelegramError

from bot.channels.telegram.api import BotApi, UntrustedServer
from bot.channels.telegram.pacing import RateLimiter
from bot.channels.telegram.updates import CHANNEL, address_of
from bot.conversation.events import Address, Blocked, Delivered, Event, Moved
from bot.conversation.outgoing import Message, Priority, Queued, Toast
from bot.runtime.channel import cancel_and_wait
from bot.runtime.clock import Clock
from bot.runtime.engine import Transaction
from bot.runtime.incidents import Incidents
from content.text.chunking import utf16_units

T = TypeVar("T")
_CHAT_SECONDS = 1
_GROUP_SECONDS = 3
_RETRY_SECONDS = (0.25, 0.5, 1, 2, 5)
# A start, a download or a toast does not sit out a long flood wait.
_LONGEST_RETRY_SECONDS = 10
_MOST_TOASTS = 20
_MOST_WAITING = 3
# Stale buttons are removed only while this few chats are being written to.
_QUIET_CHATS = 8
_LONGEST_MESSAGE = 4090
_COMMAND = re.compile(r"(?<!\S)/[a-z]+(?=[\s.,;:]|$)")


@dataclass
class _Pending:
    id: int
    item: Message
    failures: int = 0


class Sender:
    def __init__(self, api: BotApi, username: str, clock: Clock, incidents: Incidents, rate: float) -> None:
        self._api, self._username, self._clock, self._incidents = api, username, clock, incidents
        # Set while polls fail. Failed messages are then no news.
        self.offline = False
        self._paced = bool(rate)
        self.limiter = RateLimiter(rate)
        self._queues: dict[Address, list[_Pending]] = {}
        self._toasts: Counter[Address] = Counter()
        self._tasks: set[asyncio.Task[None]] = set()
        self.receipts: list[Event] = []

    def send(self, outbox_id: int, message: Message) -> None:
        if message.chat not in self._queues:
            self._queues[message.chat] = []
            self._spawn(self._drain(message.chat))
        self._queues[message.chat].append(_Pending(outbox_id, _naming_the_bot(message, self._username)))

    def without_floods(self, tx: Transaction, queued: Sequence[Queued]) -> Iterator[Queued]:
        """A chat gets one message a second, so optional ones must not pile up ahead of its next card."""
        coming: Counter[Address] = Counter()
        for one in queued:
            chat = one.item.chat
            if isinstance(one.item, Message) and one.item.optional:
                waiting = 0 if chat in tx.dropped_chats else len(self._queues.get(chat, ()))
                if waiting + coming[chat] >= _MOST_WAITING:
                    continue
            coming[chat] += 1
            yield one

    def after_commit(self, tx: Transaction) -> None:
        """Drop the messages that it has taken back, and send its toasts."""
        for chat in tx.dropped_chats:
            if queue := self._queues.get(chat):
                queue[:] = [one for one in queue if one.item.priority is Priority.RESEARCH]
        for queue in self._queues.values() if tx.withdrawn else ():
            queue[:] = [one for one in queue if one.id not in tx.withdrawn]
        for toast in tx.toasts:
            if toast.chat.channel == CHANNEL and self._toasts[toast.chat] < _MOST_TOASTS:
                self._toasts[toast.chat] += 1
                self._spawn(self._acknowledge(toast))

    def report_done(self, chat: Address, id: int = 0, card: str = "", message_id: int | None = None) -> None:
        self.receipts.append(Delivered(chat, self._clock.now(), id, card, message_id))

    async def close(self, patience: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=patience)
        await cancel_and_wait(*self._tasks)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _drain(self, chat: Address) -> None:
        # `stale` holds the messages whose buttons are to be removed.
        queue, stale = self._queues[chat], set[int]()
        spacing = _GROUP_SECONDS if chat.group else _CHAT_SECONDS
        while queue or (stale and len(self._queues) <= _QUIET_CHATS):
            wait = await (self._try_next(queue, stale) if queue else self._remove_buttons(chat, stale.pop()))
            if pause := max(wait, spacing if self._paced else 0):
                await asyncio.sleep(pause)
        del self._queues[chat]

    async def _remove_buttons(self, chat: Address, message_id: int) -> float:
        """One try is enough, since stale buttons only earn a toast."""
        await self.limiter.turn(Priority.NEWCOMER)
        try:
            await self._api.remove_buttons(chat, message_id)
        except TelegramError as error:
            return seconds_to_wait(error)
        return 0

    async def _try_next(self, queue: list[_Pending], stale: set[int]) -> float:
        """One try at the first item. Returns how long the chat must be left alone."""
        first = queue[0]
        await self.limiter.turn(first.item.priority)
        if not queue or queue[0] is not first:
            return 0
        message_id = None
        try:
            message_id = await self._deliver(first.item, stale)
        except RetryAfter as error:
            return seconds_to_wait(error)
        except ChatMigrated as error:
            self.receipts.append(Moved(first.item.chat, self._clock.now(), address_of(error.new_chat_id)))
            first.item = replace(first.item, chat=address_of(error.new_chat_id))
            return 0
        except Forbidden:
            self.receipts.append(Blocked(first.item.chat, self._clock.now()))
            if elsewhere := _in_fallback_chat(first.item):
                first.item = elsewhere
                return 0
        except BadRequest as error:
            if another_way := _after_refusal(first.item):
                first.item = another_way
                return 0
            # A researcher who has never opened the bot cannot be written to yet.
            if "chat not found" not in error.message.lower():
                self._incidents.note(f"Telegram refused a message: {error.message}")
        except TelegramError as error:
            first.failures += 1
            if first.failures == len(_RETRY_SECONDS) and not self.offline:
                self._incidents.note(f"Messages are not getting through: {error.message}")
            return _RETRY_SECONDS[min(first.failures, len(_RETRY_SECONDS)) - 1]
        except Exception as error:
            self._incidents.note_bug("send a message", error)
        if queue and queue[0] is first:
            del queue[0]
        self.report_done(first.item.chat, first.id, first.item.card, message_id)
        return 0

    async def _deliver(self, item: Message, stale: set[int]) -> int:
        if item.edits is None:
            message_id = await self._api.send(item)
            if item.retires:
                stale.add(item.retires)
            return message_id
        stale.discard(item.edits)
        try:
            await self._api.edit(item)
        except BadRequest as error:
            # An earlier try arrived, though its reply did not.
            if "not modified" not in error.message.lower():
                raise
        return item.edits

    async def _acknowledge(self, toast: Toast) -> None:
        """A toast is worth a few quick tries, and nothing depends on it."""
        with suppress(TelegramError):
            await with_retries(lambda: self._api.acknowledge(toast.query, toast.text), _RETRY_SECONDS[:2])
        self._toasts[toast.chat] -= 1
        if not self._toasts[toast.chat]:
            del self._toasts[toast.chat]


def _naming_the_bot(item: Message, username: str) -> Message:
    """In a group, Telegram is sure to hand the bot only the commands that name it."""
    if not item.chat.group:
        return item
    text = _COMMAND.sub(rf"\g<0>@{username}", item.text)
    return replace(item, text=text) if utf16_units(item.heading + text) < _LONGEST_MESSAGE else item


def _after_refusal(item: Message) -> Message | None:
    """The next best way to deliver it: as a new message, then in General, then in the fallback chat."""
    if item.edits:
        return replace(item, edits=None)
    if item.thread:
        return replace(item, thread=None)
    return _in_fallback_chat(item)


def _in_fallback_chat(item: Message) -> Message | None:
    if item.fallback_chat is None or item.fallback_chat == item.chat:
        return None
    # Ids of messages and topics mean something else in another chat.
    return replace(item, chat=item.fallback_chat, fallback_chat=None, thread=None, edits=None, retires=None)


async def with_retries(call: Callable[[], Awaitable[T]], pauses: Sequence[float]) -> T:
    """Tries again after each pause, unless Telegram refuses for good."""
    for pause in pauses:
        try:
            return await call()
        except (BadRequest, Forbidden, InvalidToken, UntrustedServer):
            raise
        except TelegramError as error:
            await asyncio.sleep(min(seconds_to_wait(error), _LONGEST_RETRY_SECONDS) or pause)
    return await call()


def seconds_to_wait(error: Exception) -> float:
    """0 unless Telegram has asked for a wait."""
    wait = error.retry_after if isinstance(error, RetryAfter) else 0
    return wait.total_seconds() if isinstance(wait, timedelta) else wait

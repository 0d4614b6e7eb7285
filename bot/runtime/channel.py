"""What a channel does for the bot, and what the bot does for it. Each lives in a folder of `bot/channels`."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from bot.conversation.events import Event, Upload
from bot.conversation.outgoing import Priority, Queued

if TYPE_CHECKING:
    from bot.runtime.dispatch import Dispatcher
    from bot.runtime.engine import Engine, Transaction

# The priorities at which a new message would wait noticeably, given the messages that are about to queue.
Congestion = Callable[[Counter[Priority]], frozenset[Priority]]


class Span(NamedTuple):
    since: float
    until: float

    @property
    def seconds(self) -> float:
        return self.until - self.since


class Update(NamedTuple):
    # An update whose id the channel has used before is a repeat, and is ignored.
    id: int
    event: Event | None


@dataclass(frozen=True)
class Batch:
    """What a channel has received since its last batch. Even an empty one lets its readers' timers fire."""

    arrived: float
    updates: Sequence[Update] = ()
    # A time in which the channel could not serve its readers. They get that time back.
    downtime: Span | None = None
    # Everything tapped before this time is in this batch or an earlier one.
    received_until: float | None = None
    # Only from a channel that has a rate limit.
    congestion: Congestion | None = None


class Channel(Protocol):
    # As stored in addresses.
    name: str
    # What the bot is called there.
    title: str
    # What came of sending, such as `Delivered` and `Blocked`. The bot removes those that it has stored.
    receipts: list[Event]

    async def open(self, engine: "Engine") -> None:
        """Called first, while nothing else uses the database."""

    async def listen(self, inbox: "Dispatcher", last_poll: float | None) -> None:
        """Hands in batches until it is cancelled. `last_poll` is when the previous run's last one arrived."""

    async def store(self, tx: "Transaction", queued: Sequence[Queued]) -> Callable[[], None]:
        """Called last in every transaction, to store its messages for this channel.

        What it returns is called after the commit, and delivers them, in order within each chat.
        """

    def send(self, queued: Sequence[Queued]) -> None:
        """Deliver messages from outside a transaction: those left in the outbox, and warnings (id 0)."""

    def link(self, payload: str) -> str:
        """A link that opens a chat and sends /start with this payload."""

    async def download(self, upload: Upload) -> bytes | None:
        """None if the file cannot be had."""

    async def close(self, patience: float) -> None:
        """Finish within this many seconds. What is stored but not delivered waits for the next run."""


async def run_together(*work: Coroutine[None, None, object]) -> None:
    """Until one of them ends. Raises what that one raised."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await cancel_and_wait(*tasks)


async def cancel_and_wait(*tasks: asyncio.Task[object]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

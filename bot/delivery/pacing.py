"""Sharing Telegram's overall rate: evenly spaced turns, given by priority and then by arrival."""

import asyncio
from collections import deque

from bot.outgoing import Priority

# Network jitter bunches calls up, so they leave a little more slowly than the limit.
_MARGIN = 1.04
_NOTICEABLE_SECONDS = 1


class Gate:
    def __init__(self, rate: float) -> None:
        self._interval = _MARGIN / rate if rate else 0
        self._lines: dict[Priority, deque[tuple[float, asyncio.Future[None]]]] = {
            p: deque() for p in Priority
        }
        self._next = 0.0
        self._timer: asyncio.TimerHandle | None = None

    async def turn(self, priority: Priority) -> None:
        if not self._interval:
            return
        loop = asyncio.get_running_loop()
        waiter = loop.create_future()
        self._lines[priority].append((loop.time(), waiter))
        if self._timer is None:
            self._next = max(self._next, loop.time())
            self._timer = loop.call_at(self._next, self._open)
        await waiter

    def congested(self, also: int) -> frozenset[Priority]:
        """The priorities at which a new message would wait noticeably, with `also` more about to queue."""
        if not self._interval:
            return frozenset()
        now, ahead, slow = asyncio.get_running_loop().time(), also, False
        found = set()
        for priority, line in self._lines.items():
            ahead += len(line)
            slow = slow or bool(line and now - line[0][0] > _NOTICEABLE_SECONDS)
            if slow or ahead * self._interval > _NOTICEABLE_SECONDS:
                found.add(priority)
        return frozenset(found)

    def _open(self) -> None:
        loop = asyncio.get_running_loop()
        line = next((line for line in self._lines.values() if line), None)
        if line is None:
            self._timer = None
            return
        _, waiter = line.popleft()
        if not waiter.done():
            waiter.set_result(None)
        # A late timer is made up for, but never by more than one turn.
        self._next = max(self._next + self._interval, loop.time())
        self._timer = loop.call_at(self._next, self._open)

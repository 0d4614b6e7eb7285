"""Steady time: seconds that go on across restarts and never jump with the time of day."""

import time

from bot.store.traffic import Pulse

# No restart is quicker, whatever the time of day says.
_SHORTEST_RESTART = 1


class Clock:
    def __init__(self, last: Pulse) -> None:
        down = 0 if last.steady_at is None else self.wall() - last.steady_at
        self._offset = last.steady + max(_SHORTEST_RESTART, down) - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def wall(self) -> float:
        return time.time()

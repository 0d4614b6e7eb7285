"""The log, which holds no token and nothing personal, and the errors in it that researchers are told of."""

import asyncio
import logging
import traceback
from collections import Counter
from pathlib import Path

log = logging.getLogger("matura")

RECURRING = 3


class _WithoutSecret(logging.Formatter):
    def __init__(self, secret: str) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secret = secret

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        return line.replace(self._secret, "[token]") if self._secret else line


def start_logging(token: str, *, verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutSecret(token.partition(":")[2]))
    # Libraries stay at warnings even when verbose: their debug lines quote URLs, ids and messages.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("telegram").setLevel(logging.CRITICAL)
    log.setLevel(logging.DEBUG if verbose else logging.INFO)


class Incidents:
    """Errors that the bot survives."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self.recurring: asyncio.Queue[str] = asyncio.Queue()

    def note(self, what: str, level: int = logging.WARNING) -> None:
        self._counts[what] += 1
        count = self._counts[what]
        # The 1st, 2nd, 4th, 8th... so that a lasting fault cannot fill the disk with its log.
        if count.bit_count() == 1:
            log.log(level, "%s%s", what, f" ({count} times)" if count > 1 else "")
        if count == RECURRING and level >= logging.WARNING:
            self.recurring.put_nowait(what)

    def note_bug(self, doing: str, error: BaseException) -> None:
        self.note(f"Could not {doing}: {whereabouts(error)}")


def whereabouts(error: BaseException) -> str:
    """An error's type and place. Its text is left out, since it may quote an id or a reply."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"

"""Finishing erasures: a person hears that their data is gone only once no trace of it is left."""

import asyncio
from pathlib import Path

from bot.runtime.engine import Engine
from bot.runtime.incidents import Incidents
from bot.store import erasures, files
from bot.store.connection import StoreUnavailable

_RETRY_SECONDS = 1
_LONGEST_RETRY_SECONDS = 300
# Rewriting the file holds up everyone, so it gets at most this share of the time.
_SHARE_OF_TIME = 0.01


async def keep_erasing(engine: Engine, database: Path, incidents: Incidents) -> None:
    retry = _RETRY_SECONDS
    while True:
        engine.erasure_wanted.clear()
        try:
            await asyncio.sleep(await _erase(engine, database))
            retry = _RETRY_SECONDS
            await engine.erasure_wanted.wait()
        except StoreUnavailable as error:
            incidents.note(f"Could not finish an erasure yet: {error}")
            # A rewrite that runs out of disk space holds up everyone as long as one that succeeds.
            await asyncio.sleep(retry)
            retry = min(2 * retry, _LONGEST_RETRY_SECONDS)


async def _erase(engine: Engine, database: Path) -> float:
    """Returns how long to leave the file alone."""
    async with engine.lock:
        last = await erasures.last_requested(engine.db)
        if not last:
            return 0
        started = engine.clock.now()
        await erasures.rewrite_file(engine.db)
        took = engine.clock.now() - started
    files.delete_upgrade_backups(database)
    await _empty_journal(engine)
    async with engine.transaction() as tx:
        for confirmation in await erasures.take_confirmations(engine.db, last):
            tx.send(confirmation)
    # The confirmations held the chats' addresses. One that is now in the outbox goes at an idle checkpoint.
    await _empty_journal(engine)
    return took / _SHARE_OF_TIME


async def _empty_journal(engine: Engine) -> None:
    while True:
        async with engine.lock:
            if await engine.db.checkpoint():
                return
        await asyncio.sleep(_RETRY_SECONDS)

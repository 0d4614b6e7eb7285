"""Finishing erasures: a person hears that their data is gone only once no trace of it is left."""

import asyncio

from bot.engine import Engine
from bot.faults import Faults
from bot.store import erasures
from bot.store.connection import StoreUnavailable

_RETRY_SECONDS = 1
_LONGEST_RETRY_SECONDS = 300
# Rewriting the file holds up everyone, so it gets at most this share of the time.
_SHARE_OF_TIME = 0.01


async def keep_erasing(engine: Engine, faults: Faults) -> None:
    retry = _RETRY_SECONDS
    while True:
        engine.erasure_wanted.clear()
        try:
            pause = await _erase(engine)
        except StoreUnavailable as error:
            faults.note(f"Could not finish an erasure yet: {error}")
            # A rewrite that runs out of disk space holds up everyone as long as one that succeeds.
            await asyncio.sleep(retry)
            retry = min(2 * retry, _LONGEST_RETRY_SECONDS)
            continue
        retry = _RETRY_SECONDS
        await asyncio.sleep(pause)
        await engine.erasure_wanted.wait()


async def _erase(engine: Engine) -> float:
    """Returns how long to leave the file alone."""
    async with engine.lock:
        last = await erasures.last_requested(engine.db)
        if not last:
            return 0
        started = engine.clock.now()
        await erasures.rewrite_file(engine.db)
        took = engine.clock.now() - started
    await _empty_journal(engine)
    async with engine.transaction() as work:
        confirmations = await erasures.take_confirmations(engine.db, last)
        for confirmation in confirmations:
            work.send(confirmation)
    # The confirmations held the chats' ids in turn, until they were sent and struck off.
    while await _any_unsent(engine, [queued.id for queued in work.queued]):
        await asyncio.sleep(0.1)
    await _empty_journal(engine)
    return took / _SHARE_OF_TIME


async def _any_unsent(engine: Engine, ids: list[int]) -> bool:
    async with engine.lock:
        return await erasures.any_unsent(engine.db, ids)


async def _empty_journal(engine: Engine) -> None:
    while True:
        async with engine.lock:
            if await erasures.empty_journal(engine.db):
                return
        await asyncio.sleep(_RETRY_SECONDS)

"""The real bot in this process, talking to a simulator over HTTP."""

import asyncio
from contextlib import asynccontextmanager

from bot.service import Options, serve


@asynccontextmanager
async def running(telegram, database, *studies, researchers=(), rate=0, update=False):
    """Gives the lines that `matura run` would print, once the bot is polling."""
    ids = frozenset(person.id for person in researchers)
    options = Options(telegram.token, database, telegram.url, ids, rate, update)
    stop, lines, earlier = asyncio.Event(), [], len(telegram.calls)
    bot = asyncio.create_task(serve(options, studies, stop, lines.append))
    polling = asyncio.create_task(
        telegram.until(lambda: any(call.method == "getUpdates" for call in telegram.calls[earlier:]), None)
    )
    try:
        await asyncio.wait([bot, polling], return_when=asyncio.FIRST_COMPLETED)
        if bot.done():
            bot.result()
        yield lines
    finally:
        polling.cancel()
        stop.set()
        await bot

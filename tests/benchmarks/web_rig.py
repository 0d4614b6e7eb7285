"""`matura run --web` in a process of its own."""

import asyncio
import sys
from contextlib import asynccontextmanager

import psutil
import rig  # noqa: F401 (it puts tests/support on the path)

from bot.channels.web.server import room_for_connections
from web_tabs import on_the_web


@asynccontextmanager
async def serving(database, study):
    """Gives the study's link and the process. It is killed at the end, so only what was on disk is left."""
    room_for_connections()
    async with on_the_web(database, study):
        pass
    command = (sys.executable, "-um", "bot", "run", "--web", "0", "--db", str(database), "--token", "")
    bot = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        while "/s/" not in (line := (await bot.stdout.readline()).decode()):
            assert line, "The bot ended before it printed a link."
        yield line.split()[-1], psutil.Process(bot.pid)
    finally:
        bot.kill()
        await bot.wait()

"""The real `matura run` as a child process, talking to a simulator over HTTP.

async with BotProcess(telegram, database, study_path) as bot:  # it is polling by now
    await bot.kill()
    await bot.start()
assert "Traceback" not in bot.output
"""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress

PATIENCE = 60


class BotProcess:
    """`arguments` follow `matura run`. `output` gathers both streams of every run."""

    def __init__(self, telegram, database, *arguments, researchers=(), rate=0):
        self.environment = os.environ | {
            "MATURA_TOKEN": telegram.token,
            "MATURA_API_URL": telegram.url,
            "MATURA_DB": str(database),
            "MATURA_RESEARCHERS": ",".join(str(person.id) for person in researchers),
            "MATURA_RATE": str(rate),
        }
        self._telegram, self._arguments = telegram, arguments
        self._output = bytearray()
        self.pid = self._process = self._ended = None

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.kill()
            raise
        return self

    async def __aexit__(self, *exception):
        try:
            await self.stop()
        finally:
            await self.kill()

    @property
    def alive(self):
        return self._ended is not None and not self._ended.done()

    @property
    def output(self):
        return self._output.decode("utf-8", "replace")

    async def launch(self):
        """Start it, and wait for nothing."""
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", "run", *map(str, self._arguments)),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.pid = self._process.pid
        self._ended = asyncio.create_task(self._listen(self._process, self._process.stdout))

    async def start(self):
        """Returns once it polls."""
        await self.launch()
        calls, earlier = self._telegram.calls, len(self._telegram.calls)

        def polls():
            since = calls[earlier:]
            greeting = next((n for n, call in enumerate(since) if call.method == "getMe"), len(since))
            return any(call.method == "getUpdates" for call in since[greeting:])

        polling = asyncio.create_task(self._telegram.until(polls, PATIENCE))
        try:
            await asyncio.wait([polling, self._ended], return_when=asyncio.FIRST_COMPLETED)
            assert polling.done(), f"The bot ended before it polled:\n{self.output}"
            polling.result()
        finally:
            polling.cancel()

    async def ended(self):
        """Its exit status, once it has one."""
        return await asyncio.wait_for(asyncio.shield(self._ended), PATIENCE)

    async def stop(self):
        """SIGTERM. Gives the exit status."""
        if self.alive:
            with suppress(ProcessLookupError):
                self._signal(gently=True)
        return await self.ended()

    async def kill(self):
        """SIGKILL."""
        if self.alive:
            with suppress(ProcessLookupError):
                self._signal(gently=False)
        if self._ended:
            await self.ended()

    def _signal(self, *, gently):
        (self._process.terminate if gently else self._process.kill)()

    async def _listen(self, process, stream):
        while data := await stream.read(2**16):
            self._output += data
        return await process.wait()

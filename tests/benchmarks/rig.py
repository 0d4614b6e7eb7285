"""What the bot's benchmarks share: the bot in a process of its own, and figures set beside their targets."""

import asyncio
import gc
import math
import sqlite3
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from bot.simulator import Simulator
from bot.simulator.readers import CardKind
from bot_process import BotProcess
from running_bot import running


async def new_database(path, study):
    async with Simulator() as telegram, running(telegram, path, study):
        return path


@asynccontextmanager
async def serving(telegram, database, *, rate, researchers=()):
    """`matura run`, from its first poll. It is killed at the end, so only what was on disk is left."""
    async with BotProcess(telegram, database, researchers=researchers, rate=rate) as bot:
        yield psutil.Process(bot.pid)
        await bot.kill()
    assert "Traceback" not in bot.output, bot.output


def rows(database, sql):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(sql).fetchall()


def count(database, source):
    return rows(database, f"SELECT count(*) FROM {source}")[0][0]


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


def p99(values):
    return float(np.quantile(values, 0.99, method="higher"))


def spread(seconds):
    return f"median {np.median(seconds):.3f} s, p99 {p99(seconds):.3f} s, longest {max(seconds):.3f} s"


def acknowledgements(taps):
    """The seconds until each was acknowledged."""
    return [tap.answered_at - tap.at if tap.answered else math.inf for tap in taps]


def timed(reader):
    """What a simulated reader chose in a sitting, whose cards alone are protected or ask for a rating."""
    return [choice for choice in reader.choices if choice.card.protected or choice.step is CardKind.RATING]


async def arrive(readers, seconds):
    """They open the link at even steps over this time, and take part to the end."""

    async def one(number, reader):
        await asyncio.sleep(seconds * number / len(readers))
        await reader.take_part()

    await asyncio.gather(*(one(number, reader) for number, reader in enumerate(readers)))


class Targets:
    def __init__(self):
        self.missed = 0

    def check(self, met, figure, target):
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {figure} (target: {target})", flush=True)

    def note(self, figure):
        print(f"       {figure}", flush=True)


def run(benchmark, *arguments):
    """Exits 1 if a target is missed."""
    # The simulator keeps every call, and pauses to search that heap would be charged to the bot.
    gc.disable()
    targets, before = Targets(), psutil.getloadavg()[0]
    with TemporaryDirectory(prefix="matura-") as folder:
        asyncio.run(benchmark(Path(folder), targets, *arguments))
    targets.note(f"load average {before:.1f} before, {psutil.getloadavg()[0]:.1f} after")
    sys.exit(bool(targets.missed))

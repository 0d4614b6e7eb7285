"""How long a researcher waits in the chat, from a zip of documents to an erased participant.

    python tests/benchmarks/chat_commands.py DOCUMENTS.zip LANGUAGE READERS

The zip holds a folder for each system, with `source` and `reference`. A script stands in for the model,
and the readers are simulated.
"""

import argparse
import asyncio
import csv
import io
from pathlib import Path

import rig

from bot.simulator import Simulator
from bot.simulator.readers import Habits, simulated_readers
from content.loading import require_study
from labs import WAITING
from reviewed_studies import judged_by_model
from stand_in_writer import omissions_for

PATIENCE, MOST_SECONDS = 600, 20


class Chat:
    def __init__(self, researcher, bot, database, targets):
        self.researcher, self.bot, self.database, self.targets = researcher, bot, database, targets

    async def wait(self, act, words):
        """Waits for these words, and for the bot to have nothing left to send. Gives the files that came."""
        chat = self.researcher.chat
        before = chat.revision
        act()

        def has_come():
            shown = (
                f"{one.text} {one.buttons} {one.file and one.file.name}" for one in chat.written_since(before)
            )
            return any(words in one for one in shown)

        try:
            await self.researcher.until(has_come, PATIENCE)
        except TimeoutError:
            raise SystemExit(f"No “{words}” in:\n{chat.transcript[-2000:]}") from None
        while rig.rows(self.database, WAITING)[0][0]:
            await asyncio.sleep(0.05)
        return {one.file.name: one.file.content for one in chat.written_since(before) if one.file}

    async def time(self, what, act, words):
        now = asyncio.get_running_loop().time
        start, cpu = now(), sum(self.bot.cpu_times()[:4])
        files = await self.wait(act, words)
        seconds, cpu = now() - start, sum(self.bot.cpu_times()[:4]) - cpu
        figure = f"{what}: {seconds:.1f} s ({cpu:.1f} s of the processor)"
        self.targets.check(seconds <= MOST_SECONDS, figure, f"{MOST_SECONDS} s")
        return files

    def types(self, text):
        return lambda: self.researcher.send(text)

    def sends(self, name, content):
        return lambda: self.researcher.send_document(name, content)

    def taps(self, label):
        return lambda: self.researcher.tap(label)


async def bring(chat, name, options):
    await chat.time("a zip of documents", chat.sends(f"{name}.zip", options.zip.read_bytes()), "minutes")
    await chat.time(
        "/import", chat.types(f"/import {options.language} {options.readers} 25"), "needs questions"
    )


async def draft(chat):
    files = await chat.time("/draft", chat.types("/draft drafted"), "Waiting for")
    first, *others = (omissions_for(request.decode()).encode() for request in files.values())
    for reply in others:
        await chat.wait(chat.sends("reply.txt", reply), "Waiting for")
    await chat.time(f"the last of {len(files)} replies", chat.sends("reply.txt", first), "check.html")


async def read_gaps(chat, telegram, folder, readers):
    """Half of the class finishes. The others are still in their first text."""
    await chat.time("/gaps", chat.types("/gaps gaps"), "has gaps now")
    [workbook] = (await chat.time("/edit", chat.types("/edit gaps"), ".xlsx")).values()
    (folder / "gaps.xlsx").write_bytes(workbook)
    study = require_study(folder / "gaps.xlsx")
    await chat.wait(chat.types("/open gaps"), "?start=")
    quick = simulated_readers(
        telegram, study, readers // 2, seed=1, habits=Habits(chunk_seconds=3, question_seconds=3)
    )
    await asyncio.gather(*(reader.take_part() for reader in quick))
    slow = simulated_readers(telegram, study, readers // 2, seed=2, habits=Habits(chunk_seconds=PATIENCE))
    reading = [asyncio.create_task(reader.take_part()) for reader in slow]
    await asyncio.sleep(10)
    await chat.wait(chat.types("/end gaps"), "Yes, end it now")
    await asyncio.sleep(2)
    await chat.time("/end, to the final report", chat.taps("Yes, end it now"), ".html")
    for task in reading:
        task.cancel()


async def review(chat):
    await chat.time("/review", chat.types("/review gaps"), " left")
    [table] = (await chat.time("/review table", chat.types("/review gaps table"), ".csv")).values()
    header, *rows = csv.reader(io.StringIO(table.decode("utf-8-sig")))
    filled = io.StringIO()
    csv.writer(filled).writerows([header, *(["no", *row[1:]] for row in rows[::2])])
    await chat.time(
        f"a table of {len(rows)} words", chat.sends("review.csv", filled.getvalue().encode()), "Rejected"
    )
    requests = await chat.time("/review model", chat.types("/review gaps model Script"), ".txt")
    reply = judged_by_model(next(iter(requests.values())).decode())
    await chat.time("the model's reply", chat.sends("reply.txt", reply.encode()), "Rejected")


async def benchmark(folder, targets, options):
    database = folder / "matura.db"
    async with Simulator() as telegram:
        researcher = telegram.person(id=7)
        async with rig.serving(telegram, database, rate=0, researchers=[researcher]) as bot:
            chat = Chat(researcher, bot, database, targets)
            await chat.wait(chat.types("/start"), "/")
            await bring(chat, "drafted", options)
            await draft(chat)
            await bring(chat, "gaps", options)
            await read_gaps(chat, telegram, folder, options.readers)
            targets.note(f"{rig.count(database, 'answers'):,} answers by simulated readers")
            await review(chat)
            [[pseudonym]] = rig.rows(database, "SELECT min(pseudonym) FROM enrolments")
            await chat.wait(chat.types(f"/erase gaps {pseudonym}"), "Yes, erase it")
            await asyncio.sleep(2)
            await chat.time("/erase", chat.taps("Yes, erase it"), "is erased")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("language")
    parser.add_argument("readers", type=int)
    rig.run(benchmark, parser.parse_args())

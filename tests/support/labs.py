"""A lab: the real bot, its researchers and its readers, with a calendar that a test can turn."""

import asyncio
import csv
import io
import sqlite3
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.conversation.events import UNADDRESSED
from bot.research import jobs, router, worker
from bot.research.jobs import Outcome
from bot.research.wording import messages, say
from bot.results.tables import dataset
from bot.runtime import clock, dispatch
from bot.runtime.clock import Clock
from bot.simulator import Simulator
from bot.store import disclosures
from bot.store.extract import NO_SCORES, extract
from content.questions.gap import by_sentence, marked_sentence
from running_bot import running
from small_studies import small_study
from study_forms import Material

PATIENCE = 120
ALPHA_WINS = "“alpha” better than “beta”"
WAITING = (
    "SELECT (SELECT count(*) FROM outbox) + (SELECT count(*) FROM jobs) + (SELECT count(*) FROM erasures)"
)


def quick_study(**settings):
    """Readers may tap at once, and get the text with no page of questions before it."""
    return small_study(**{"min_answer_seconds": 0, "questions_first": False} | settings)


def saved(study, folder, form="zip"):
    """As a researcher would send it. Intake questions are left out."""
    translations = [[row.text, row.system, row.translation] for row in study.translations]
    questions = [
        [q.text, q.id, q.question, *q.options, "ABCD"[q.key], ", ".join(q.tags)] for q in study.questions
    ]
    tables = {
        "translations": [["text", "system", "translation"], *translations],
        "questions": [["text", "id", "question", *"ABCD", "answer", "tags"], *questions],
        "texts": [["text", "source", "source_language"], *([t.id, t.source, "pl"] for t in study.texts)],
    }
    if study.gaps:
        rows = ([gaps[0].text, marked_sentence(gaps)] for gaps in by_sentence(study.gaps))
        tables["gaps"] = [["text", "sentence"], *rows]
    settings = study.settings.model_dump(mode="json", exclude_defaults=True)
    codes = {f"completion.{ending}": code for ending, code in settings.pop("completion", {}).items()}
    return Material(settings | codes, tables).save(folder, form)


def favouring_alpha(chat):
    """Readers of alpha are always right, and readers of beta always wrong."""
    return "right" if "wording 0" in chat else "wrong"


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def text_of(said):
    return "\n\n".join(message.text for message in said)


def files_of(said):
    return {message.file.name: message.file.content for message in said if message.file}


class Lab:
    """Each action waits until the bot has nothing left to do, and gives what it said in that chat."""

    def __init__(self, telegram, database):
        self.telegram, self.database = telegram, database
        self.boss = telegram.person(first_name="Boss")
        self.jobs = []
        # Jobs of these kinds only say their heading and intro, which spares a test the figures.
        self.skipped = {"report", "digest"}
        self.ahead = 0
        # Set by a test that keeps a job or an erasure from ending, so that readers do not wait for it.
        self.held_up = False
        # Researchers may tap at once, unless a test is about that.
        self.guards_taps = False
        # They also agree to a first look at the scores.
        self.looks_at_once = True
        self._bot = AsyncExitStack()

    async def start(self, *studies, researchers=None, update=False):
        """Start or restart the bot. Gives what `matura run` prints."""
        await self.stop()
        listed = [self.boss] if researchers is None else researchers
        self.boss.chat.known_to_bot = True
        bot = running(self.telegram, self.database, *studies, researchers=listed, update=update)
        lines = await self._bot.enter_async_context(bot)
        await self.settle()
        return "\n".join(lines)

    async def stop(self):
        await self._bot.aclose()

    def set_time(self, moment):
        self.ahead = datetime.fromisoformat(moment).timestamp() - time.time()

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.database)) as db:
            return db.execute(sql, values).fetchall()

    def data(self, name=None):
        return dataset(extract(self.database, name, NO_SCORES))

    async def turn(self):
        """Wait until the bot has handled all that was sent, and then done its chores once more."""
        for _ in range(2):
            # A message from nobody needs no reply, and ends the poll that is waiting.
            self.telegram.updates.push("message", {"message_id": 1, "date": 1, "chat": {"id": -1}})
            await self.telegram.until(lambda: self.telegram.updates.drained, PATIENCE)

    async def settle(self):
        async with asyncio.timeout(PATIENCE):
            await self.turn()
            pause = 0.002
            while self.rows(WAITING)[0][0]:
                await asyncio.sleep(pause := min(2 * pause, 0.2))
                await self.turn()

    async def heard(self, person, act=lambda: None):
        """An old card that only loses its buttons is no news."""
        before, shown = person.chat.revision, {(one.id, one.text) for one in person.chat.messages}
        act()
        await self.settle()
        said = person.chat.written_since(before)
        return [one for one in said if one.buttons or (one.id, one.text) not in shown]

    async def send(self, text, person=None):
        person = person or self.boss
        said = await self.heard(person, lambda: person.send(text))
        if self.looks_at_once and any(one.label == say("first_look_yes") for m in said for one in m.buttons):
            return await self.heard(person, lambda: person.tap(say("first_look_yes")))
        return said

    async def ask(self, text, person=None):
        return text_of(await self.send(text, person))

    async def tap(self, button, person=None, on=None):
        person = person or self.boss
        return text_of(await self.heard(person, lambda: person.tap(button, on)))

    async def upload(self, study, form="zip", person=None):
        person, path = person or self.boss, saved(study, self.database.parent, form)
        return text_of(await self.heard(person, lambda: person.send_document(path.name, path.read_bytes())))

    async def invite(self, label=""):
        colleague = self.telegram.person(first_name="Colleague")
        await self.send(f"/start {secret_in(await self.ask(f'/invite {label}'))}", colleague)
        return colleague

    async def join(self, payload="small", person=None, until="Question 1", **habits):
        """A reader, taken from the link as far as the message with these words."""
        person = person or self.telegram.person()
        await _next_prompt(person, person.open_link(payload).revision)
        await self.go_on(person, until, **habits)
        return person

    async def read(self, payload="small", person=None, **habits):
        return await self.join(payload, person, "🏁", **habits)

    async def leave(self, person):
        """In the middle of a text, /stop asks once more. Sending it again is a yes."""
        if "Leave now?" in await self.ask("/stop", person):
            await self.send("/stop", person)

    async def go_on(self, person, until="🏁", *, level="Good", picks=lambda chat: "right", types="Typed"):
        """`picks` gives the last word of the option to tap, from the chat so far."""
        prompt = await _next_prompt(person, 0)
        while until not in prompt.text:
            labels, before = [button.label for button in prompt.buttons], person.chat.revision
            if "✏" in prompt.text:
                person.send(types)
            elif "A" in labels:
                word = picks(person.chat.transcript)
                person.tap(next(line[0] for line in prompt.text.splitlines() if line.endswith(word)), prompt)
            else:
                assert labels and "Try again" not in labels, person.chat.transcript
                person.tap(level if level in labels else 0, prompt)
            prompt = await _next_prompt(person, before)
        await (self.turn() if self.held_up else self.settle())


async def _next_prompt(person, revision):
    """The newest message that asks or ends something. An old card that loses its buttons does neither."""

    def found():
        newest_first = reversed(person.chat.written_since(revision))
        return next((one for one in newest_first if one.buttons or {"✏", "🏁"} & set(one.text)), None)

    return await person.until(found, PATIENCE)


def secret_in(text):
    return text.split("?start=")[-1].split()[0]


@asynccontextmanager
async def lab_in(folder, monkeypatch):
    async with Simulator() as telegram:
        lab = Lab(telegram, folder / "matura.db")

        async def in_this_process(order):
            job = order.job
            lab.jobs.append(job)
            if job.task in lab.skipped:
                if job.task == "report":
                    await asyncio.to_thread(disclosures.record_at, order.database, job.study, "report")
                return Outcome(messages(UNADDRESSED, job.intro or "(left out)", job.heading))
            with TemporaryDirectory() as scratch:
                return await asyncio.to_thread(worker.carry_out, order, Path(scratch))

        async def counts(tx, tap, guard=router.tap_counts):
            return not lab.guards_taps or await guard(tx, tap)

        monkeypatch.setattr(jobs, "in_another_process", in_this_process)
        monkeypatch.setattr(Clock, "wall", lambda _: time.time() + lab.ahead)
        monkeypatch.setattr(clock, "_DOUBT_SECONDS", 0)
        monkeypatch.setattr(dispatch, "_CHORE_SECONDS", 0)
        monkeypatch.setattr(router, "tap_counts", counts)
        # Far from the default digest's hour, so that none comes unasked.
        lab.set_time("2027-03-01T12:00Z")
        try:
            yield lab
        finally:
            await lab.stop()

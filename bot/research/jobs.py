"""Slow work, done one job at a time in another process so that no participant waits for it."""

import asyncio
import pickle
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from telegram.error import BadRequest, TelegramError

from bot.delivery.api import Api
from bot.engine import Engine
from bot.faults import Faults, log
from bot.outgoing import Message
from bot.research.commands import uploads
from bot.research.office import Office
from bot.research.wording import messages, say
from bot.store import agenda
from bot.store.agenda import Job
from bot.store.connection import StoreUnavailable
from content.problems import Refusal
from content.study import Study

_LONGEST_JOB_SECONDS = 15 * 60
_DOWNLOAD_TRIES = 5


@dataclass(frozen=True)
class Order:
    job: Job
    database: Path
    upload: bytes = b""


@dataclass(frozen=True)
class Outcome:
    """The messages go to each of the job's chats. `study` is an upload that passed its check."""

    messages: list[Message]
    study: Study | None = None


def failure(cause: str) -> Outcome:
    return Outcome(messages(0, say("job_failed", cause=cause)))


async def keep_working(engine: Engine, api: Api, database: Path, faults: Faults) -> None:
    while True:
        engine.job_wanted.clear()
        try:
            async with engine.lock:
                found = await agenda.next_job(engine.db)
            if found is None:
                await engine.job_wanted.wait()
                continue
            id, job = found
            await _hand_over(engine, id, job, await _outcome(job, api, database), faults)
        except StoreUnavailable as error:
            faults.note(f"Could not finish a report yet: {error}")
            await asyncio.sleep(5)


async def _outcome(job: Job, api: Api, database: Path) -> Outcome:
    try:
        upload = await _download(api, job.upload.file_id) if job.upload else b""
    except TelegramError:
        return failure("Telegram did not hand over the file; please send it again")
    pipe = asyncio.subprocess.PIPE
    # -P keeps the working folder off the path, where a researcher's own analysis.py may lie.
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", "bot.research.worker", stdin=pipe, stdout=pipe
    )
    try:
        async with asyncio.timeout(_LONGEST_JOB_SECONDS):
            output, _ = await worker.communicate(pickle.dumps(Order(job, database, upload)))
    except TimeoutError:
        return failure("it took too long")
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    if worker.returncode:
        log.warning("The process making a %s ended with status %d", job.task, worker.returncode)
        return failure("the server may be short of memory or disk space")
    outcome: Outcome = pickle.loads(output)
    return outcome


async def _download(api: Api, file_id: str) -> bytes:
    for pause in range(1, _DOWNLOAD_TRIES):
        try:
            return await api.download(file_id)
        except BadRequest:
            raise
        except TelegramError:
            await asyncio.sleep(pause)
    return await api.download(file_id)


async def _hand_over(engine: Engine, id: int, job: Job, outcome: Outcome, faults: Faults) -> None:
    try:
        await _deliver(engine, id, job, outcome)
    except StoreUnavailable:
        raise
    except Exception as error:
        faults.note_bug(f"finish a {job.task}", error)
        await _deliver(engine, id, job, failure(type(error).__name__))


async def _deliver(engine: Engine, id: int, job: Job, outcome: Outcome) -> None:
    async with engine.transaction() as work:
        await agenda.finish_job(work.db, id)
        # Access may have been taken away while the job waited.
        for chat in (chat for chat in job.chats if chat < 0 or chat in engine.researchers):
            for message in outcome.messages:
                work.send(replace(message, chat=chat))
            if outcome.study:
                office = Office(work, engine.researchers[chat])
                try:
                    await uploads.store(office, chat, outcome.study)
                except Refusal as refusal:
                    office.tell(chat, str(refusal))

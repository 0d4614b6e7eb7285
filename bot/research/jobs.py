"""Slow work, done one job at a time in another process so that no participant waits for it."""

import asyncio
import pickle
import sys
from dataclasses import replace
from pathlib import Path

from telegram.error import BadRequest, TelegramError

from bot.delivery.api import Api
from bot.engine import Engine
from bot.faults import Faults, log
from bot.research.commands import uploads
from bot.research.office import Office
from bot.research.orders import Order, Outcome, failure
from bot.research.wording import say
from bot.store import agenda
from bot.store.agenda import Job
from bot.store.connection import StoreUnavailable
from content.problems import Refusal

_LONGEST_JOB_SECONDS = 15 * 60
_DOWNLOAD_TRIES = 5
_WORKER_TRIES = 2
_PAUSE_SECONDS = 1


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
        return failure(job, say("cause_download"))
    try:
        async with asyncio.timeout(_LONGEST_JOB_SECONDS):
            for _ in range(_WORKER_TRIES):
                if outcome := await in_another_process(Order(job, database, upload)):
                    return outcome
                # The signal that ended it may be stopping the bot too, which leaves the job to the next run.
                await asyncio.sleep(_PAUSE_SECONDS)
    except TimeoutError:
        return failure(job, say("cause_slow"))
    return failure(job, say("cause_died"))


async def in_another_process(order: Order) -> Outcome | None:
    """None if the process died, or could not be started."""
    pipe = asyncio.subprocess.PIPE
    try:
        # -P keeps the working folder off the path, where a researcher's own analysis.py may lie.
        # A session of its own keeps Ctrl-C from it.
        worker = await asyncio.create_subprocess_exec(
            sys.executable, "-Pm", "bot.research.worker", stdin=pipe, stdout=pipe, start_new_session=True
        )
    except OSError as error:
        log.warning("Could not start the process for a job (%s): %s", order.job.task, error.strerror)
        return None
    try:
        output, _ = await worker.communicate(pickle.dumps(order))
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    if worker.returncode:
        log.warning("The process for a job (%s) ended with status %d", order.job.task, worker.returncode)
        return None
    outcome: Outcome = pickle.loads(output)
    return outcome


async def _download(api: Api, file_id: str) -> bytes:
    for failures in range(1, _DOWNLOAD_TRIES):
        try:
            return await api.download(file_id)
        except BadRequest:
            raise
        except TelegramError:
            await asyncio.sleep(failures * _PAUSE_SECONDS)
    return await api.download(file_id)


async def _hand_over(engine: Engine, id: int, job: Job, outcome: Outcome, faults: Faults) -> None:
    try:
        await _deliver(engine, id, job, outcome)
    except StoreUnavailable:
        raise
    except Exception as error:
        faults.note_bug(f"finish a {job.task}", error)
        await _deliver(engine, id, job, failure(job, type(error).__name__))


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

"""Slow work, done one job at a time in another process so that no participant waits for it."""

import asyncio
import io
import pickle
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from bot.conversation.events import UNADDRESSED
from bot.conversation.outgoing import NOBODY, Attachment, Holding, Message, Priority
from bot.research.context import Context, Request
from bot.research.deletions import SAVEABLE
from bot.research.status import status_messages
from bot.research.wording import messages, say
from bot.runtime.channel import run_together
from bot.runtime.engine import Engine, Transaction
from bot.runtime.incidents import Incidents, log
from bot.store import studies, tasks
from bot.store.connection import StoreUnavailable
from bot.store.tasks import QUEUES, Job, JobKind

_LONGEST_JOB_SECONDS = 15 * 60
_WORKER_TRIES = 2
_PAUSE_SECONDS = 1
_ZIPPED_ABOVE = 20_000_000
_LARGEST_UPLOAD = 50_000_000
# What any other kind of job sends is taken to hold the data of its study's readers.
_WITHOUT_READERS = {JobKind(name) for name in ("status", "look", "check", "new", "edit", "draft", "gaps")}


class WorkOrder(NamedTuple):
    job: Job
    database: Path
    upload: bytes = b""


class Outcome(NamedTuple):
    # They go to each of the job's chats.
    messages: list[Message]
    # What the bot does next for the researcher who asked, such as storing their study.
    then: Callable[[Request], Awaitable[None]] | None = None
    # What it does with a look at a race, which nobody asked for.
    act_on_look: Callable[[Context], Awaitable[None]] | None = None


def saying(text: str, *files: Message, heading: str = "") -> Outcome:
    return Outcome([*messages(UNADDRESSED, text, heading), *files])


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def file_message(name: str, content: bytes, caption: str = "") -> Message:
    if len(content) > _ZIPPED_ABOVE and not name.endswith(".zip"):
        name, content = f"{name}.zip", zipped({name: content})
    if len(content) > _LARGEST_UPLOAD:
        return messages(UNADDRESSED, say("too_large", name=name))[0]
    return Message(UNADDRESSED, caption, priority=Priority.RESEARCH, attachment=Attachment(name, content))


def failure(job: Job, cause: str) -> Outcome:
    if job.task is JobKind.LOOK:
        return saying(say("look_failed", study=job.study, round=job.round, cause=cause))
    if job.task is JobKind.REVIEW and job.words:
        return saying(say("review_stopped", study=job.study, cause=cause))
    subject = job.upload.name if job.upload else job.study
    return saying(say("job_failed", job=say(f"job_{job.task}", subject=subject), cause=cause))


async def keep_working(engine: Engine, database: Path, incidents: Incidents) -> None:
    async def work_through(queue: set[JobKind]) -> None:
        while True:
            engine.job_wanted.clear()
            try:
                await _do_next(engine, queue, database, incidents)
            except StoreUnavailable as error:
                incidents.note(f"Could not finish a report yet: {error}")
                await asyncio.sleep(5)

    await run_together(*map(work_through, QUEUES))


async def _do_next(engine: Engine, queue: set[JobKind], database: Path, incidents: Incidents) -> None:
    async with engine.lock:
        found = await tasks.next_job(engine.db, queue)
    if found is None:
        await engine.job_wanted.wait()
        return
    id, job = found
    erasures, card = engine.erasures[job.study], ""
    if job.task in (JobKind.EXPORT, JobKind.PAYMENTS) and (state := engine.world.studies.get(job.study)):
        async with engine.lock:
            card = f"{SAVEABLE}{job.study} {job.task} {await studies.revision(engine.db, state)}"

    async def finish(outcome: Outcome) -> None:
        async with engine.transaction() as tx:
            # If it may hold what was erased meanwhile, it stays in the queue, and is done again.
            if engine.erasures[job.study] == erasures or job.task in _WITHOUT_READERS:
                await tasks.finish_job(tx.db, id)
                await _deliver(tx, job, outcome, card)

    try:
        await finish(await _outcome(engine, job, database))
    except StoreUnavailable:
        raise
    except Exception as error:
        incidents.note_bug(f"finish a {job.task}", error)
        await finish(failure(job, type(error).__name__))


async def _outcome(engine: Engine, job: Job, database: Path) -> Outcome:
    if job.task is JobKind.STATUS:
        return Outcome(await status_messages(engine, job, database))
    upload: bytes | None = b""
    if job.upload:
        # If the channel that brought the file is not running, the file cannot be had.
        channel = engine.channels.get(job.chats[0].channel)
        upload = await channel.download(job.upload) if channel else None
    if upload is None:
        return failure(job, say("cause_download"))
    try:
        async with asyncio.timeout(_LONGEST_JOB_SECONDS):
            for _ in range(_WORKER_TRIES):
                if outcome := await in_another_process(WorkOrder(job, database, upload)):
                    return outcome
                # The signal that ended it may be stopping the bot too, which leaves the job to the next run.
                await asyncio.sleep(_PAUSE_SECONDS)
    except TimeoutError:
        return failure(job, say("cause_slow"))
    return failure(job, say("cause_died"))


async def in_another_process(order: WorkOrder) -> Outcome | None:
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
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(pickle.dumps(order))
        output = await worker.stdout.read()
        await worker.wait()
    finally:
        # The worker deletes its files and ends when this pipe closes, as it also does if the bot is killed.
        worker.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(worker.wait(), _PAUSE_SECONDS)
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    if worker.returncode:
        log.warning("The process for a job (%s) ended with status %d", order.job.task, worker.returncode)
        return None
    outcome: Outcome = pickle.loads(output)
    return outcome


async def _deliver(tx: Transaction, job: Job, outcome: Outcome, card: str) -> None:
    """`card` marks a file that may become the only copy."""
    context = Context(tx, routes=job.routes)
    if outcome.act_on_look:
        await outcome.act_on_look(context)
    told = [replace(message, holds=_holding(context, job, message)) for message in outcome.messages]
    # An export's last file holds all the others.
    if card and told[-1].attachment:
        told[-1] = replace(told[-1], card=card)
    # Access may have been taken away while the job waited.
    for chat in (chat for chat in job.chats if chat.group or chat in context.everyone):
        for message in told:
            context.send(replace(message, chat=chat))
        if outcome.then:
            await Request(tx, context.everyone[chat], chat=chat).run(outcome.then)


def _holding(context: Context, job: Job, message: Message) -> Holding:
    state, file = context.tx.world.studies.get(job.study), message.attachment
    if state is None or job.task in _WITHOUT_READERS:
        return NOBODY
    # Figures and summaries give totals, but a summary may quote a word that readers typed.
    if file.photo if file else not state.study.question_kind.needs_review:
        return NOBODY
    command = JobKind.REPORT if job.task in (JobKind.DIGEST, JobKind.PILOT) else job.task
    return context.all_readers(job.study, f"{command} {job.study}", identifies=job.task is JobKind.PAYMENTS)

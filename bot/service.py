"""Starting and stopping the bot, and what runs in between."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.channels.settings import WebOptions
from bot.channels.telegram.channel import Unreachable, connect_telegram
from bot.channels.telegram.updates import address_of
from bot.channels.web.channel import Web, open_port
from bot.channels.web.reach import for_the_room
from bot.conversation.outgoing import Queued
from bot.research import access, lifecycle, revising, router
from bot.research.context import Context
from bot.research.jobs import keep_working
from bot.research.wording import bullets, heading_of, messages, say
from bot.runtime.channel import Channel, cancel_and_wait, run_together
from bot.runtime.clock import Clock
from bot.runtime.dispatch import Dispatcher, ResearchSide
from bot.runtime.engine import Engine
from bot.runtime.erasure import keep_erasing
from bot.runtime.incidents import Incidents, log
from bot.store import files, guard, people, polls, studies
from bot.store.connection import StoreUnavailable
from content.model.study import Study
from content.problems import Refusal
from content.revisions import differences

_SHUTDOWN_SECONDS = 3
_AFTER_BUG_SECONDS = 30
_WATCH_SECONDS = 1
# How long the web waits for Telegram at the start, so that both links can be printed together.
_TELEGRAM_SECONDS = 2


@dataclass(frozen=True)
class Options:
    # Empty to serve the web alone.
    token: str = field(repr=False)
    database: Path
    api_url: str
    researchers: frozenset[int] = frozenset()
    rate: float = 30
    update: bool = False
    web: WebOptions | None = None
    # For each link, a file that names the database which it led to last.
    link_notes: tuple[Path, ...] = ()
    # The demo has its own kind.
    web_channel: type[Web] = Web


async def serve(
    options: Options,
    studies: Sequence[Study] = (),
    stop: asyncio.Event | None = None,
    announce: Callable[[str], object] = log.info,
) -> None:
    """Run until `stop` is set. `announce` gets what the person who started the bot should read."""
    stop, database, site = stop or asyncio.Event(), options.database, options.web
    async with AsyncExitStack() as stack:
        guard.refuse_second_database(database, options.link_notes)
        stack.enter_context(files.owned(database))
        clock, incidents = Clock(), Incidents()
        web = site and options.web_channel(site, stack.enter_context(open_port(site)), clock, incidents)
        channels: list[Channel] = [web] if web else []
        late = None
        # Telegram closes after the dispatchers, which still send through it, even if it connects late.
        connected = await stack.enter_async_context(AsyncExitStack())
        if options.token:
            telegram = asyncio.create_task(_connect_telegram(connected, options, clock, incidents))
            stack.push_async_callback(cancel_and_wait, telegram)
            patience = _TELEGRAM_SECONDS if web else None
            await run_together(stop.wait(), asyncio.wait([telegram], timeout=patience))
            if stop.is_set():
                return
            if telegram.done():
                channels.insert(0, telegram.result())
            else:
                late = telegram

        if not database.exists():
            log.info("Making a new database, %s", database.resolve())
        files.migrate(database)
        db, watch = await stack.enter_async_context(guard.guarded(database))
        guard.note_database(database, options.link_notes)
        bookmark = None
        if options.link_notes:
            bookmark = guard.Bookmark(db, options.link_notes[0].parent, await people.reader_key(db))
            await bookmark.suspend_access_if_behind()
            stack.push_async_callback(bookmark.move_on)
        heartbeat = await polls.heartbeat(db)
        clock.resume(heartbeat)
        engine = Engine(db, clock)
        await engine.resume()
        research = ResearchSide(router.takes, router.do_chores, router.report_outage, router.remove_erased)

        async def add(channel: Channel) -> Dispatcher:
            dispatcher = Dispatcher(engine, channel, research, incidents)
            stack.push_async_callback(dispatcher.finish, _SHUTDOWN_SECONDS)
            await engine.add(channel)
            return dispatcher

        async def run(channel: Channel, dispatcher: Dispatcher) -> None:
            listening = channel.listen(dispatcher, heartbeat.last_polls.get(channel.name))
            if web and channel is not web:
                listening = _beside_the_web(listening)
            await run_together(listening, dispatcher.keep_storing_receipts())

        async def run_late(connecting: asyncio.Task[Channel]) -> None:
            announce("Telegram has not answered yet. The web link works meanwhile.")
            channel = await connecting
            dispatcher = await add(channel)
            announce(f"Running as {channel.title} too. /link gives its links.")
            await run(channel, dispatcher)

        dispatchers = [await add(channel) for channel in channels]
        for line in await _prepare(engine, options, studies):
            announce(line)
        if web and site and site.public_url:
            stack.push_async_callback(cancel_and_wait, asyncio.create_task(web.link_check.run(announce)))
        await run_together(
            stop.wait(),
            *map(run, channels, dispatchers),
            *([_beside_the_web(run_late(late))] if late else []),
            _despite_bugs("run a job", lambda: keep_working(engine, database, incidents), incidents),
            _despite_bugs("finish an erasure", lambda: keep_erasing(engine, database, incidents), incidents),
            _keep_watching(engine, watch, bookmark),
            _keep_warning(engine, incidents),
        )


async def _connect_telegram(
    stack: AsyncExitStack, options: Options, clock: Clock, incidents: Incidents
) -> Channel:
    """Beside the web it keeps trying, since there is someone to serve meanwhile."""
    while True:
        connection = connect_telegram(options.token, options.api_url, options.rate, clock, incidents)
        try:
            return await stack.enter_async_context(connection)
        except Unreachable as error:
            if not options.web:
                raise
            incidents.note(str(error))


async def _beside_the_web(work: Coroutine[None, None, None]) -> None:
    """What would end a bot that has only Telegram must not end the sittings on the web."""
    try:
        await work
    except Refusal as refusal:
        log.error("%s The web link goes on, but Telegram is off until the next start.", refusal)
        await asyncio.Event().wait()


async def _prepare(engine: Engine, options: Options, named: Sequence[Study]) -> list[str]:
    """All of it is stored, or none."""
    channels = engine.channels.values()
    try:
        async with engine.transaction() as tx:
            context = Context(tx)
            titles = " and ".join(channel.title for channel in channels)
            lines = [f"Running as {titles}, with the database {options.database}."]
            for study in named:
                lines += await _take(context, study, update=options.update)
            for state in tx.world.studies.values():
                links = context.links(state.name) if state.recruiting else []
                lines.append(" · ".join([heading_of(state), *links]))
            if options.web:
                names = [state.name for state in tx.world.studies.values() if state.recruiting]
                lines += for_the_room(options.web, [context.links(name)[-1] for name in names])
            listed = [address_of(id) for id in sorted(options.researchers)]
            listed += [one for web in channels if isinstance(web, Web) for one in web.researchers]
            lines += await access.apply_list(context, listed, web=bool(options.web))
    except StoreUnavailable as error:
        raise Refusal(f"Cannot write to {options.database}: {error}.") from None
    return lines


async def _take(context: Context, study: Study, *, update: bool) -> list[str]:
    state = context.tx.world.studies.get(study.name)
    if state is None:
        return [await lifecycle.open_study(context, await lifecycle.add(context, study))]
    found = differences(state.study, study)
    if found and update:
        return [await revising.revise(context, state, await studies.add_edition(context.tx.db, study))]
    return [say("differs", study=study.name, differences=bullets(found))] if found else []


async def _keep_watching(engine: Engine, watch: guard.Guard, bookmark: guard.Bookmark | None) -> None:
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        async with engine.lock:
            with suppress(StoreUnavailable):
                await watch.checkpoint_if_idle(engine.db)
                if bookmark:
                    await bookmark.move_on()


async def _keep_warning(engine: Engine, incidents: Incidents) -> None:
    """With no transaction, since the trouble may be that nothing can be stored."""
    while True:
        text = say("recurring", error=await incidents.recurring.get())
        for chat in engine.researchers:
            if channel := engine.channels.get(chat.channel):
                channel.send([Queued(0, one) for one in messages(chat, text)])


async def _despite_bugs(doing: str, work: Callable[[], Awaitable[None]], incidents: Incidents) -> None:
    """Work on the side is kept in the database, so a crash over it would come back at every restart."""
    while True:
        try:
            await work()
        except Exception as error:
            if files.is_damage(error):
                raise
            incidents.note_bug(doing, error)
            await asyncio.sleep(_AFTER_BUG_SECONDS)

"""A study's life: stored, opened, filled and closed."""

from collections.abc import Container
from dataclasses import replace
from itertools import chain, count

from bot.conversation.admission import is_overdue
from bot.conversation.cards import paragraphs
from bot.conversation.events import EndNow
from bot.conversation.outgoing import Keyboard
from bot.conversation.records import MAIN
from bot.conversation.timers import seconds_held
from bot.conversation.world import Phase, StudyState, World
from bot.research import racing
from bot.research.context import Context
from bot.research.wording import button, refusal, say
from bot.runtime.clock import roughly
from bot.store import people, researchers, studies, tasks
from bot.store.tasks import Job, JobKind, Route
from content.model.race import ROUNDS
from content.model.study import Study
from content.problems import Refusal

# Leaves room for a number in a name of 32 characters.
_LONGEST_STEM = 28
_SHORTEST_WAIT = 60
# After the start, a channel has this long to connect before studies stop waiting for its readers.
_CHANNEL_SECONDS = 120


def free_name(wanted: str, taken: Container[str]) -> str:
    numbered = (f"{wanted[:_LONGEST_STEM]}-{number}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)


async def add(context: Context, study: Study) -> StudyState:
    edition = await studies.add_edition(context.tx.db, study)
    state = StudyState(edition, planned_sittings=study.planned_sittings, first_version=edition.version)
    return await context.put(state, "add", study.digest)


def offer_to_refill(context: Context, state: StudyState) -> tuple[str, Keyboard]:
    """Empty unless a study that closed at its planned size has since lost readers, and could replace them."""
    world = context.tx.world
    closed_full = state.phase is Phase.CLOSED and state.reached_plan and not is_overdue(state, world.wall)
    if not closed_full or state.unlinked or world.allocator(state).is_filled:
        return "", ()
    return say("place_free", study=state.name), ((button(say("refill"), "open", state.name),),)


def readers_now(world: World, state: StudyState) -> int:
    """In its pilots too."""
    return sum(world.occupancy[state.name, round].busy for round in range(state.pilot + 1))


async def how_long(context: Context, state: StudyState, *, pilots_only: bool = False) -> str:
    """Who is waited for, and for how long. Empty if nobody is."""
    tx = context.tx
    everyone = (await tx.people(await people.under_way(tx.db, state.name))).values()
    readers = [one for one in everyone if one.current and not (pilots_only and one.current.round == MAIN)]
    if not readers:
        return ""
    longest = max(_SHORTEST_WAIT, *(seconds_held(one, tx.world, tx.now) for one in readers))
    return say("still_reading", readers=say("n_readers", count=len(readers)), duration=roughly(longest))


async def refuse_while_read(context: Context, state: StudyState, *, pilots_only: bool = False) -> None:
    if waiting := await how_long(context, state, pilots_only=pilots_only):
        # In an open study, /end would end more than its pilot.
        end = "" if state.phase in (Phase.OPEN, Phase.PAUSED) else say("or_end", study=state.name)
        raise Refusal(paragraphs(say("must_wait", study=state.name), waiting, end))


async def stop_readers(context: Context, state: StudyState, but_on: Container[str] = ()) -> None:
    """They get their ending at once, unless they are on one of these channels."""
    tx = context.tx
    chats = [chat for chat in await people.under_way(tx.db, state.name) if chat.channel not in but_on]
    for chat in await tx.people(chats):
        await tx.converse(EndNow(chat, tx.now, state.name))
    await tx.store_people()


def check_finished(state: StudyState) -> None:
    if state.study.is_unfinished:
        raise refusal("unfinished", study=state.name)


def check_can_open(context: Context, state: StudyState) -> None:
    check_finished(state)
    world = context.tx.world
    if state.unlinked:
        raise refusal("open_unlinked", study=state.name)
    if state.is_won:
        raise refusal("race_over", study=state.name)
    if is_overdue(state, world.wall):
        raise refusal("open_overdue", study=state.name)
    if state.phase is Phase.CLOSED and world.allocator(state).is_filled:
        raise refusal("open_filled", study=state.name)


async def open_study(context: Context, state: StudyState) -> str:
    check_can_open(context, state)
    if state.phase is Phase.PILOT:
        await tasks.promise_pilot_report(context.tx.db, state.name)
    await _reopen(context, state, Phase.OPEN)
    planned = state.study.planned_sittings or state.study.settings.closes_at
    return say("opened" if planned else "opened_no_plan", study=state.name)


async def _reopen(context: Context, state: StudyState, phase: Phase) -> None:
    opened = replace(
        await racing.undo_last_round(context, state),
        phase=phase,
        opened_at=state.opened_at or context.tx.world.wall,
        reached_plan=False,
        settled=False,
    )
    await context.put(opened, "open")


async def end_pilot(context: Context, state: StudyState) -> None:
    await context.put(replace(state, phase=Phase.DRAFT), "end pilot")
    await _report_on_pilot(context, state)


async def _report_on_pilot(context: Context, state: StudyState) -> None:
    await tasks.drop_pilot_report(context.tx.db, state.name)
    heading = say("pilot_heading", study=state.name)
    await context.order(Job(JobKind.PILOT, tuple(context.everyone), state.name, heading))


async def close_finished(context: Context) -> None:
    """End the pilots and studies that have had their readers or reached their date."""
    world = context.tx.world
    for state in list(world.studies.values()):
        await _give_up_on_unreachable(context, state)
        await _undo_early_closing(context, state)
    for name in await tasks.pilot_reports_due(context.tx.db):
        state = world.studies[name]
        if state.phase is not Phase.PILOT and not world.occupancy[name, state.pilot].busy:
            await _report_on_pilot(context, state)
    for state in list(world.studies.values()):
        if state.phase is Phase.DRAFT or state.settled:
            continue
        allocator = world.allocator(state)
        quiet = allocator.occupancy.is_quiet
        filled = quiet and allocator.is_filled
        if state.phase is Phase.PILOT:
            if filled:
                await end_pilot(context, state)
            continue
        if state.phase is not Phase.CLOSED and (filled or is_overdue(state, world.wall)):
            closed = replace(state, phase=Phase.CLOSED, reached_plan=not state.replanned)
            # With the date and the phase that it had, a closing by a wrong clock can be undone.
            date = "" if filled else str(state.study.settings.closes_at)
            state = await context.put(closed, "close", date, state.phase)
        if state.phase is Phase.CLOSED and quiet:
            await _settle(context, state, filled=filled)


async def _give_up_on_unreachable(context: Context, state: StudyState) -> None:
    """Clocks stand still on a channel that is off, so its readers would be waited for without end."""
    engine, world = context.tx.engine, context.tx.world
    if context.tx.now < engine.started + _CHANNEL_SECONDS or not readers_now(world, state):
        return
    if state.phase in (Phase.CLOSED, Phase.DRAFT) or world.allocator(state).is_filled:
        await stop_readers(context, state, but_on=engine.channels)


async def _undo_early_closing(context: Context, state: StudyState) -> None:
    """For a study that closed at its date while the clock was ahead, once the clock is right again."""
    dated = state.phase is Phase.CLOSED and state.study.settings.closes_at
    if not dated or is_overdue(state, context.tx.world.wall) or state.unlinked or state.is_won:
        return
    last = await researchers.last_open_or_close(context.tx.db, state.name)
    if last and last.subject == str(state.study.settings.closes_at):
        await _reopen(context, state, Phase(last.reason))
        context.tell_everyone(say("closed_too_soon", study=state.name, phase=say(f"phase_{last.reason}")))


async def _settle(context: Context, state: StudyState, *, filled: bool) -> None:
    reached = state.reached_plan or (filled and not state.replanned)
    # The final report waits for every look. A race that was closed early has no last one.
    if await racing.order_look(context, state, ROUNDS if reached else 0):
        return
    await context.put(replace(state, settled=True, reached_plan=reached))
    # Every researcher gets their own copy, so a group needs no fallback.
    digests = await tasks.digests(context.tx.db)
    groups = tuple(Route(one.chat, one.thread) for one in digests if one.chat.group)
    overdue = is_overdue(state, context.tx.world.wall)
    intro = say("closed_at_plan" if filled else "closed_at_date" if overdue else "closed_by_hand")
    if state.is_won:
        intro = say("closed_by_race", round=state.race.rounds_ended, rounds=ROUNDS)
    heading = say("final_heading", study=state.name)
    chats = (*context.everyone, *(group.chat for group in groups))
    await context.order(Job(JobKind.REPORT, chats, state.name, heading, intro, routes=groups))

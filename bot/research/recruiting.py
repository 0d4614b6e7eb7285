"""/link, /pilot, /open, /pause, /close and /end."""

import io
from dataclasses import replace

import segno

from bot.conversation.cards import paragraphs
from bot.conversation.outgoing import NOBODY, Attachment, Message, Priority
from bot.conversation.records import MAIN, Status
from bot.conversation.world import Phase, StudyState
from bot.research import lifecycle
from bot.research.context import Request
from bot.research.wording import button, heading_of, phase_of, refusal, say
from bot.store import disclosures, progress, studies
from bot.store.disclosures import Seen
from bot.store.researchers import AuditEntry

_LARGEST_PILOT = 200
_PILOT_SIZES = (3, 5, 10)


async def link(request: Request) -> None:
    state = request.study()
    shut = "" if state.recruiting else say("link_not_open", study=state.name, phase=phase_of(state))
    request.reply(paragraphs(say("link", link=request.link(state.name)), shut), heading_of(state))
    for address in request.links(state.name):
        picture = io.BytesIO()
        segno.make_qr(address, error="m").save(picture, kind="png", scale=24)
        code = Attachment(f"{state.name}.png", picture.getvalue(), photo=True)
        request.send(
            Message(request.chat, address, priority=Priority.RESEARCH, attachment=code, holds=NOBODY)
        )


async def pilot(request: Request) -> None:
    # "/pilot 5 pl-en" means the same as "/pilot pl-en 5".
    size_first = bool(request.words) and request.words[0].isdecimal()
    if size_first and request.words[0] not in request.tx.world.studies:
        request.words.reverse()
    size_alone = size_first and len(request.words) == 1
    phases = [phase for phase in Phase if phase is not Phase.CLOSED]
    state = request.study(*phases, takes_more=lambda _: size_alone, acts_at_once=size_alone)
    lifecycle.check_finished(state)
    if await studies.has_sittings(request.tx.db, state.name):
        raise refusal("pilot_too_late", study=state.name)
    if not request.words:
        options = [button(say("n_readers", count=n), request.command, state.name, n) for n in _PILOT_SIZES]
        raise request.ask(say("pilot_question", study=state.name), options)
    if request.words[0] not in map(str, range(1, _LARGEST_PILOT + 1)):
        raise refusal("pilot_size", most=_LARGEST_PILOT)
    size = int(request.words[0])
    waiting = (await progress.headcount(request.tx.db, state.name, MAIN))[Status.ENROLLING]
    if waiting and state.phase in (Phase.OPEN, Phase.PAUSED):
        question = say("pilot_turns_away", study=state.name, readers=say("n_readers", count=waiting))
        await request.confirm(AuditEntry("pilot", state.name, str(size)), question, state.name, size)
    number = state.pilot if state.phase is Phase.PILOT else state.pilot + 1
    await request.put(replace(state, phase=Phase.PILOT, pilot=number, pilot_size=size), "pilot", str(size))
    told = say("pilot_started", study=state.name, readers=say("n_readers", count=size))
    request.reply(paragraphs(told, say("join_at", link=request.link(state.name))))


async def open_(request: Request) -> None:
    state = request.study(Phase.DRAFT, Phase.PILOT, Phase.PAUSED, Phase.CLOSED, acts_at_once=True)
    if state.phase is Phase.CLOSED:
        lifecycle.check_can_open(request, state)
        test = ""
        if state.reached_plan:
            test = say("reopen_extends" if state.replanned else "reopen_refills")
        elif await disclosures.when_seen(request.tx.db, state.name) is Seen.AFTER_CLOSING:
            test = say("reopen_seen")
        question = paragraphs(say("reopen_question", study=state.name), test)
        await request.confirm(AuditEntry("open", state.name), question, state.name)
    told = await lifecycle.open_study(request, state)
    pilot_note = say("pilot_report_follows") if state.phase is Phase.PILOT else ""
    request.reply(paragraphs(told, pilot_note, say("join_at", link=request.link(state.name))))


async def pause(request: Request) -> None:
    state = request.study(Phase.OPEN, Phase.PILOT, acts_at_once=True)
    if state.phase is Phase.PILOT:
        await lifecycle.end_pilot(request, state)
        await _reply_with_wait(
            request, state, say("pilot_stopped", study=state.name), say("pilot_unfinished")
        )
    else:
        await request.put(replace(state, phase=Phase.PAUSED), "pause")
        request.reply(say("paused", study=state.name))


async def close(request: Request) -> None:
    has_pilot = any(state.phase is Phase.PILOT for state in request.tx.world.studies.values())
    state = request.study(Phase.OPEN, Phase.PAUSED, Phase.PILOT, acts_at_once=has_pilot)
    if state.phase is Phase.PILOT:
        await pause(replace(request, words=[state.name]))
        return
    question = paragraphs(say("close_question", study=state.name), await _test_if_short(request, state))
    await request.confirm(AuditEntry("close", state.name), question, state.name)
    await request.put(replace(state, phase=Phase.CLOSED), "close")
    await _reply_with_wait(request, state, say("closed", study=state.name), say("closed_waits"))


async def end(request: Request) -> None:
    world = request.tx.world

    def is_going_on(state: StudyState) -> bool:
        return state.phase not in (Phase.DRAFT, Phase.CLOSED) or lifecycle.readers_now(world, state) > 0

    state = request.study(fits=is_going_on)
    if not is_going_on(state):
        raise refusal("end_already", study=state.name)
    is_pilot, reading = state.phase in (Phase.PILOT, Phase.DRAFT), lifecycle.readers_now(world, state)
    question = paragraphs(
        say("end_pilot_question" if is_pilot else "end_question", study=state.name),
        say("end_stops", readers=say("n_readers", count=reading)) if reading else "",
        "" if is_pilot else await _test_if_short(request, state, stopped=reading),
    )
    await request.confirm(AuditEntry("end", state.name), question, state.name)
    await lifecycle.stop_readers(request, state)
    await request.log("end", state.name)
    if is_pilot:
        await lifecycle.end_pilot(request, state)
    elif state.phase is not Phase.CLOSED:
        await request.put(replace(state, phase=Phase.CLOSED), "close")
    request.reply(say("ended", study=state.name))
    await lifecycle.close_finished(request)


async def _test_if_short(request: Request, state: StudyState, stopped: int = 0) -> str:
    """The places of those who are stopped stay empty."""
    if not stopped and request.tx.world.allocator(state, MAIN).is_filled:
        return ""
    return say("close_early" if await disclosures.when_seen(request.tx.db, state.name) else "close_unseen")


async def _reply_with_wait(request: Request, state: StudyState, told: str, if_waiting: str) -> None:
    if waiting := await lifecycle.how_long(request, state):
        end_now = ((button(say("do_end"), "end", state.name),),)
        request.reply(paragraphs(told, if_waiting, waiting), buttons=end_now)
    else:
        request.reply(told)

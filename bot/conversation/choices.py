"""What a choice on the live card does, step by step."""

from dataclasses import replace

from bot.conversation import sittings, status
from bot.conversation.admission import applicant, id_refusal, room_for
from bot.conversation.cards import RATING_POINTS, unpaid
from bot.conversation.joining import drop_invitation
from bot.conversation.outside_ids import link_of
from bot.conversation.prompts import next_prompt
from bot.conversation.records import Answer, Card, Consent, Prompt, Rating, Reply, Status, Step
from bot.conversation.turn import Turn
from content.allocation.allocator import Room
from content.allocation.occupancy import Task
from content.model.settings import Proficiency
from content.model.study import NO_TEXT
from content.questions.gap import LONGEST_ANSWER
from content.text.cleaning import one_line

LONGEST_REPLY = 200


def choose(turn: Turn, card: Card, place: int) -> None:
    """Act on the button at `place`, counted from 0 across the card's rows."""
    enrolment, study, (step, number) = turn.enrolment, turn.study, card.prompt
    match step:
        case Step.CONSENT if place > 0:
            turn.replace_tapped(unpaid(turn.say("declined"), enrolment, turn.say), study=enrolment.study)
            drop_invitation(turn)
            return
        case Step.CONSENT:
            _agree(turn, card.wording)
        case Step.PROFICIENCY:
            _note_level(turn, study.languages[number], list(Proficiency)[place])
        case Step.INTAKE:
            _note_intake(turn, number, study.settings.intake[number].options[place])
        case Step.INSTRUCTIONS | Step.BETWEEN:
            turn.advance(notice=_begin_sitting(turn))
            return
        case Step.PAGE:
            turn.sitting = sittings.page_read(turn.sitting, turn.elapsed)
        case Step.QUESTION:
            turn.sitting = sittings.with_answer(turn.sitting, _tapped_answer(turn, number, place))
        case Step.CUT_SHORT:
            turn.sitting = sittings.acknowledged(turn.sitting, turn.elapsed)
        case Step.RATING:
            rating = Rating(turn.sitting.scales[number], RATING_POINTS[place], turn.elapsed)
            turn.sitting = sittings.with_rating(turn.sitting, rating)
        case Step.TRANSLATOR:
            turn.enrolment = replace(enrolment, used_translator=place == 1)
    _go_on(turn)


def type_reply(turn: Turn, prompt: Prompt, text: str) -> None:
    limit = LONGEST_ANSWER if prompt.step is Step.QUESTION else LONGEST_REPLY
    if not 0 < len(text) <= limit:
        turn.tell(turn.say("reply_too_long", limit=limit) if text else turn.say("hint_type"))
        return
    if prompt.step is Step.QUESTION:
        gap = turn.sitting.questions[prompt.number].question
        answer = Answer(gap, Reply.TYPED, seconds=turn.elapsed, typed=one_line(text))
        turn.sitting = sittings.with_answer(turn.sitting, answer)
    elif prompt.step is Step.INTAKE:
        _note_intake(turn, prompt.number, text)
    else:
        named = replace(turn.enrolment, outside_id=text, prolific=link_of(f"_{text}").prolific)
        if refusal := id_refusal(named, turn.world):
            # It may be a slip, so they can type it again.
            turn.tell(turn.say(refusal))
            return
        turn.enrolment = named
    _go_on(turn)


def _go_on(turn: Turn) -> None:
    """After a short text of a series, the next one comes at once."""
    between = not turn.enrolment.in_sitting and next_prompt(turn.enrolment, turn.study).step is Step.BETWEEN
    at_once = between and sittings.in_series(turn.sitting, turn.study)
    turn.advance(notice=_begin_sitting(turn) if at_once else "")


def _agree(turn: Turn, wording: str) -> None:
    turn.enrolment = replace(turn.enrolment, consent=Consent(wording, turn.world.wall))
    turn.world.links.pop(turn.person.address, None)
    turn.world.outside_ids.count_newcomer(turn.enrolment)
    if id_refusal(turn.enrolment, turn.world) == "id_used":
        turn.enrolment = status.id_used(turn.enrolment)


def _note_level(turn: Turn, language: str, level: Proficiency) -> None:
    turn.enrolment = replace(turn.enrolment, proficiency={**turn.enrolment.proficiency, language: level})
    # Someone whose languages are full is spared the rest of the questions.
    if next_prompt(turn.enrolment, turn.study).step not in (Step.PROFICIENCY, Step.END):
        refused = room_for(turn.person, turn.enrolment, turn.world).refused
        if refused and not refused.for_now:
            turn.enrolment = status.turned_away(turn.enrolment, refused)


def _note_intake(turn: Turn, number: int, reply: str) -> None:
    replies = {**turn.enrolment.intake, turn.study.settings.intake[number].id: reply}
    turn.enrolment = replace(turn.enrolment, intake=replies)


def _tapped_answer(turn: Turn, number: int, place: int) -> Answer:
    question, order = turn.sitting.questions[number]
    if place < len(order):
        return Answer(question, Reply.OPTION, order[place], place, turn.elapsed)
    extras = sittings.extra_replies(turn.sitting, turn.enrolment, turn.study)
    return Answer(question, extras[place - len(order)], seconds=turn.elapsed)


def _begin_sitting(turn: Turn) -> str:
    """Give them a text, or else an ending. If they must wait instead, returns the notice that says why."""
    enrolment = turn.enrolment
    refusal = "" if enrolment.status is Status.READING else id_refusal(enrolment, turn.world)
    if refusal == "id_busy":
        return turn.say(refusal)
    if refusal:
        turn.enrolment = status.id_used(enrolment)
    elif (room := room_for(turn.person, enrolment, turn.world)).refused is None:
        _give_text(turn, room)
    elif room.refused.for_now:
        return unpaid(turn.say(room.refused), enrolment, turn.say)
    else:
        turn.enrolment = status.turned_away(enrolment, room.refused)
    return ""


def _give_text(turn: Turn, room: Room) -> None:
    enrolment, state, world = turn.enrolment, turn.state, turn.world
    allocator = world.allocator(state, enrolment.round)
    reader = applicant(turn.person, enrolment, world)
    cell = allocator.next_cell(reader, room, world.rng)
    # A preview shows all that any reader could be asked.
    shows_all = enrolment.previewed and cell.system != NO_TEXT
    task = Task.ALL if shows_all else allocator.next_task(cell, world.rng)
    # What was read under their outside id elsewhere counts towards their texts, and shares their place.
    quota = allocator.quota(reader, room, cell) - (len(reader.systems) - len(enrolment.sittings))
    shared = reader.has_seat and not enrolment.reservation.seat
    begun = (*enrolment.sittings, sittings.begin(cell, task, enrolment, state, world))
    admitted = status.admitted(enrolment, reader.languages, quota)
    turn.enrolment = replace(admitted, shared_id=shared, sittings=begun)
    turn.person = replace(turn.person, met=turn.person.met | {state.study.fingerprints[cell.text]})

"""What a choice on the live card does, step by step."""

from collections.abc import Callable
from dataclasses import replace

from bot.conversation import sittings, status
from bot.conversation.admission import applicant, id_is_busy, id_is_used, room_for
from bot.conversation.cards import RATING_POINTS, unpaid
from bot.conversation.joining import drop_invitation
from bot.conversation.outside_ids import link_of
from bot.conversation.prompts import next_prompt
from bot.conversation.records import Answer, Consent, Prompt, Rating, Reply, Status, Step
from bot.conversation.turn import Turn
from content.allocation.allocator import Refused, Room
from content.allocation.occupancy import Task
from content.model.settings import Proficiency
from content.model.study import NO_TEXT
from content.questions.gap import LONGEST_ANSWER
from content.text.cleaning import one_line

LONGEST_REPLY = 200


def choose(turn: Turn, prompt: Prompt, place: int) -> None:
    """Act on the button at `place`, counted from 0 across the card's rows."""
    _CHOICES[prompt.step](turn, prompt.number, place)


def type_reply(turn: Turn, prompt: Prompt, text: str) -> None:
    limit = LONGEST_ANSWER if prompt.step is Step.QUESTION else LONGEST_REPLY
    if not text:
        turn.tell(turn.say("hint_type"))
    elif len(text) > limit:
        turn.tell(turn.say("reply_too_long", limit=limit))
    elif prompt.step is Step.QUESTION:
        _fill_gap(turn, prompt.number, one_line(text))
    elif prompt.step is Step.OUTSIDE_ID:
        _note_typed_id(turn, text)
    else:
        _note_intake(turn, prompt.number, text)


def _note_typed_id(turn: Turn, text: str) -> None:
    """An id that is taken may be a slip, so they can type it again."""
    named = replace(turn.enrolment, outside_id=text, prolific=link_of(f"_{text}").prolific)
    if id_is_busy(named, turn.world):
        turn.tell(turn.say("id_busy"))
    elif id_is_used(named, turn.world):
        turn.tell(turn.say("id_used"))
    else:
        turn.enrolment = named
        turn.advance()


def _consent(turn: Turn, _: int, place: int) -> None:
    if place == 0 and turn.card:
        consent = Consent(turn.card.wording, turn.world.wall)
        turn.enrolment = replace(turn.enrolment, consent=consent)
        turn.world.links.pop(turn.person.address, None)
        turn.world.outside_ids.count_newcomer(turn.enrolment)
        if id_is_used(turn.enrolment, turn.world) and not id_is_busy(turn.enrolment, turn.world):
            turn.enrolment = status.id_used(turn.enrolment)
        turn.advance()
    else:
        turn.replace_tapped(
            unpaid(turn.say("declined"), turn.enrolment, turn.say), study=turn.enrolment.study
        )
        drop_invitation(turn)


def _proficiency(turn: Turn, number: int, place: int) -> None:
    levels = {**turn.enrolment.proficiency, turn.state.study.languages[number]: list(Proficiency)[place]}
    turn.enrolment = replace(turn.enrolment, proficiency=levels)
    # Someone whose languages are full is spared the rest of the questions.
    if next_prompt(turn.enrolment, turn.state.study).step not in (Step.PROFICIENCY, Step.END):
        refused = room_for(turn.person, turn.enrolment, turn.world).refused
        if refused and not refused.for_now:
            _turn_away(turn, refused)
            return
    turn.advance()


def _intake(turn: Turn, number: int, place: int) -> None:
    _note_intake(turn, number, turn.state.study.settings.intake[number].options[place])


def _note_intake(turn: Turn, number: int, reply: str) -> None:
    replies = {**turn.enrolment.intake, turn.state.study.settings.intake[number].id: reply}
    turn.enrolment = replace(turn.enrolment, intake=replies)
    turn.advance()


def _begin_sitting(turn: Turn, _: int, __: int) -> None:
    admitted = turn.enrolment.status is Status.READING
    if not admitted and id_is_busy(turn.enrolment, turn.world):
        turn.advance(notice=turn.say("id_busy"))
    elif not admitted and id_is_used(turn.enrolment, turn.world):
        turn.enrolment = status.id_used(turn.enrolment)
        turn.advance()
    elif (room := room_for(turn.person, turn.enrolment, turn.world)).refused:
        _turn_away(turn, room.refused)
    else:
        _give_text(turn, room)


def _give_text(turn: Turn, room: Room) -> None:
    enrolment, state, world = turn.enrolment, turn.state, turn.world
    allocator = world.allocator(state, enrolment.round)
    reader = applicant(turn.person, enrolment, world)
    cell = allocator.next_cell(reader, room, world.rng)
    # A preview shows all that any reader could be asked.
    task = (
        Task.ALL if enrolment.previewed and cell.system != NO_TEXT else allocator.next_task(cell, world.rng)
    )
    sitting = sittings.begin(cell, task, enrolment, state, world)
    # What was read under their outside id elsewhere counts towards their texts, and shares their place.
    quota = allocator.quota(reader, room, cell) - (len(reader.systems) - len(enrolment.sittings))
    shared = reader.has_seat and not enrolment.reservation.seat
    enrolment = replace(status.admitted(enrolment, reader.languages, quota), shared_id=shared)
    turn.enrolment = replace(enrolment, sittings=(*enrolment.sittings, sitting))
    turn.person = replace(turn.person, met=turn.person.met | {state.study.fingerprints[cell.text]})
    turn.advance()


def _turn_away(turn: Turn, refused: Refused) -> None:
    if refused.for_now:
        turn.advance(notice=unpaid(turn.say(refused), turn.enrolment, turn.say))
    else:
        turn.enrolment = status.turned_away(turn.enrolment, refused)
        turn.advance()


def _go_on(turn: Turn) -> None:
    """After a short text of a series, the next one comes at once."""
    study, sitting = turn.state.study, turn.sitting
    if (
        not sitting.running
        and sittings.in_series(sitting, study)
        and next_prompt(turn.enrolment, study).step is Step.BETWEEN
    ):
        _begin_sitting(turn, 0, 0)
    else:
        turn.advance()


def _page(turn: Turn, _: int, __: int) -> None:
    turn.sitting = sittings.page_read(turn.sitting, turn.elapsed)
    turn.advance()


def _question(turn: Turn, number: int, place: int) -> None:
    shuffled, seconds = turn.sitting.questions[number], turn.elapsed
    if place < len(shuffled.order):
        answer = Answer(shuffled.question, Reply.OPTION, shuffled.order[place], place, seconds)
    else:
        extras = sittings.extra_replies(turn.sitting, turn.enrolment, turn.state.study)
        answer = Answer(shuffled.question, extras[place - len(shuffled.order)], seconds=seconds)
    turn.sitting = sittings.with_answer(turn.sitting, answer, seconds)
    _go_on(turn)


def _fill_gap(turn: Turn, number: int, typed: str) -> None:
    answer = Answer(turn.sitting.questions[number].question, Reply.TYPED, seconds=turn.elapsed, typed=typed)
    turn.sitting = sittings.with_answer(turn.sitting, answer, turn.elapsed)
    _go_on(turn)


def _cut_short(turn: Turn, _: int, __: int) -> None:
    turn.sitting = sittings.acknowledged(turn.sitting, turn.elapsed)
    _go_on(turn)


def _rating(turn: Turn, number: int, place: int) -> None:
    rating = Rating(turn.sitting.scales[number], RATING_POINTS[place], turn.elapsed)
    turn.sitting = sittings.with_rating(turn.sitting, rating)
    _go_on(turn)


def _translator(turn: Turn, _: int, place: int) -> None:
    turn.enrolment = replace(turn.enrolment, used_translator=place == 1)
    turn.advance()


_CHOICES: dict[Step, Callable[[Turn, int, int], None]] = {
    Step.CONSENT: _consent,
    Step.PROFICIENCY: _proficiency,
    Step.INTAKE: _intake,
    Step.INSTRUCTIONS: _begin_sitting,
    Step.PAGE: _page,
    Step.QUESTION: _question,
    Step.CUT_SHORT: _cut_short,
    Step.RATING: _rating,
    Step.BETWEEN: _begin_sitting,
    Step.TRANSLATOR: _translator,
}

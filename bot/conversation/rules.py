"""The way in to the conversation: one event for one person, and what comes of it."""

from dataclasses import replace
from difflib import SequenceMatcher

from bot.conversation import cards, choices, commands, joining, sittings, status
from bot.conversation.events import (
    Action,
    Blocked,
    Command,
    Delivered,
    Downtime,
    Due,
    EndNow,
    Event,
    Observed,
    Preview,
    Recovered,
    Tapped,
    Typed,
)
from bot.conversation.outgoing import Message, Priority
from bot.conversation.outside_ids import link_of
from bot.conversation.prompts import expects_typing
from bot.conversation.records import Card, Cut, Person, Prompt, Step
from bot.conversation.timers import LIMITS, TRANSIT_SECONDS, Alarm, next_timer
from bot.conversation.turn import Turn
from bot.conversation.world import World
from content.model.timing import TAPS_A_TYPED_WORD
from content.questions.grading import normal_form
from content.questions.question import Question
from content.text.direction import in_direction

# Long enough for a double tap to be over and for an edit to have reached the phone.
_REPAIR_AFTER_SECONDS = 3
_ALIKE = 0.75


def respond(person: Person, event: Event, world: World) -> Turn:
    """Nothing is changed but the random generator: the caller stores the turn's person."""
    if isinstance(event, Action) and event.account.language not in ("", person.app_language):
        person = replace(person, app_language=event.account.language)
    turn = Turn(person, event, world)
    joining.catch_up(turn)
    match event:
        case Tapped():
            _tapped(turn, event)
        case Delivered() if turn.card and turn.card.token == event.card:
            _arrived(turn, turn.card, event.at, event.message_id)
        case Command():
            commands.carry_out(turn, event)
        case Typed():
            _typed(turn, event)
        case Due() if (timer := next_timer(turn.person, world)) and timer.at <= event.at:
            _on_alarm(turn, timer.alarm)
        case Downtime():
            _refund(turn, event)
        case Recovered():
            _recovered(turn)
        case Blocked():
            _blocked(turn)
        case Observed():
            _observed(turn, event)
        case EndNow():
            joining.end_now(turn, event.study)
        case Preview():
            joining.preview(turn, world.studies[event.study], event.cell)
    return turn


def _tapped(turn: Turn, tap: Tapped) -> None:
    kind, _, value = tap.data.partition(":")
    card = turn.card
    if card and kind == card.token:
        turn.unmute()
        _tapped_live(turn, card, tap, value)
    elif kind == joining.JOIN:
        joining.start(turn, link_of(value))
    elif kind in commands.BUTTONS:
        commands.tapped(turn, tap)
    elif card and card.message_id is None and card.since is None:
        turn.toast = turn.say("on_its_way")
    else:
        turn.toast = turn.say("too_late" if card and _follows_a_limit(turn, card) else "stale")
        # Old buttons on the live message mean that a slow edit landed on top of a newer one.
        if card and card.message_id == tap.message_id and turn.elapsed > _REPAIR_AFTER_SECONDS:
            turn.card = replace(card, shown=tap.at)
            turn.repeat(in_place=True)


def _tapped_live(turn: Turn, card: Card, tap: Tapped, value: str) -> None:
    if not turn.is_live(card):
        turn.toast = turn.say("stale")
        turn.advance()
        return
    if value not in map(str, range(_button_count(turn, card.prompt))):
        turn.toast = turn.say("stale")
        return
    if passed := _limit_passed(turn):
        _on_alarm(turn, passed)
        turn.toast = turn.say("too_late")
        return
    if card.shown is None or (tap.message_id or 0) > (card.message_id or 0):
        # The tap came ahead of this copy's receipt, and is the first news that it has arrived.
        card = _arrived(turn, card, tap.at, tap.message_id)
    shown = card.shown if tap.message_id == card.message_id else card.first_shown
    if tap.could_have_read(shown, turn.study.settings.min_answer_seconds):
        choices.choose(turn, card, int(value))
    else:
        turn.toast = turn.say("too_soon")


def _button_count(turn: Turn, prompt: Prompt) -> int:
    # Most taps are answers, and drawing a question is the dearest part of handling one.
    if prompt.step is Step.QUESTION:
        extras = sittings.extra_replies(turn.sitting, turn.enrolment, turn.study)
        return len(turn.sitting.questions[prompt.number].order) + len(extras)
    return len(turn.content(prompt).labels)


def _limit_passed(turn: Turn) -> Alarm | None:
    limit = next_timer(turn.person, turn.world, LIMITS)
    return limit.alarm if limit and turn.event.at > limit.at + TRANSIT_SECONDS else None


def _arrived(turn: Turn, card: Card, at: float, message_id: int | None) -> Card:
    """A copy of the live card is in the chat, so its stopwatch runs."""
    if card.since is None and card.first_shown is None:
        turn.enrolment = turn.enrolment.altered(waited=turn.enrolment.waited + max(0, at - card.issued))
    message_id = message_id or card.message_id
    is_new_copy = card.first_shown is None or message_id != card.message_id
    turn.card = card = card.altered(
        since=at if card.since is None else card.since,
        first_shown=at if card.first_shown is None else card.first_shown,
        shown=at if is_new_copy else card.shown,
        message_id=message_id,
    )
    return card


def _typed(turn: Turn, message: Typed) -> None:
    turn.bury_card()
    card = turn.card
    if card:
        # /stop leaves no card, so they had blocked the bot, and are back.
        turn.unmute()
    if card and not turn.is_live(card):
        turn.advance()
    elif card and _follows_a_limit(turn, card) and not turn.study.question_kind.has_options:
        turn.tell(turn.say("too_late"))
    elif not (card and expects_typing(card.prompt, turn.enrolment, turn.study)):
        commands.hint(turn)
    elif command := commands.open_question(turn):
        # A typed "yes" is meant for that question, but only its button acts.
        turn.tell(turn.say("hint"))
        commands.ask(turn, command)
    elif card.prompt.step is Step.QUESTION:
        _typed_at_gap(turn, card, message)
    # Text sent before the question was issued belongs to the question before it.
    elif message.card == card.token if message.card else message.at > card.issued:
        choices.type_reply(turn, card.prompt, message.text.strip())
    elif message.card:
        commands.hint(turn)


def _follows_a_limit(turn: Turn, card: Card) -> bool:
    return card.prompt.step is Step.CUT_SHORT and turn.sitting.cut is not Cut.STOP


def _typed_at_gap(turn: Turn, card: Card, message: Typed) -> None:
    text, gap = message.text.strip(), sittings.question_at(turn.sitting, card.prompt.number, turn.study)
    if passed := _limit_passed(turn):
        turn.messages.append(Message(message.chat, turn.say("too_late"), priority=Priority.SITTING))
        _on_alarm(turn, passed)
    elif text and not _is_meant_for(turn, card, gap, message):
        turn.card = replace(card, asked_again=True)
        # On a phone, the notice pushes the gap's card out of sight.
        sentence = in_direction(gap.show(()).text, turn.sitting.cell.language)
        turn.tell(cards.paragraphs(turn.say("typed_too_soon"), sentence), protected=True)
    else:
        choices.type_reply(turn, card.prompt, text)


def _is_meant_for(turn: Turn, card: Card, gap: Question, message: Typed) -> bool:
    """Whether a word answers the live card's gap.

    A page says which card a word was typed for. For any other message, that is judged by its time and look.
    """
    word, least, answers = message.text.strip(), turn.study.settings.min_answer_seconds, turn.sitting.answers
    # People mend a slip by sending the word again, often with a star.
    if word.strip("*") and "*" in (word[0], word[-1]):
        return False
    if message.card:
        return message.card == card.token
    if card.first_shown is None or (message.replies_to and message.replies_to < (card.message_id or 0)):
        return False
    if gap.is_right(word):
        return True
    if _was_sent_before(card, message) or not message.could_have_read(
        card.first_shown, TAPS_A_TYPED_WORD * least
    ):
        return False
    # Whoever sends it after being shown the sentence again, or as a reply to it, means it.
    insists = card.asked_again or bool(message.replies_to)
    return insists or not (least and answers and _is_like(word, answers[-1].typed))


def _was_sent_before(card: Card, message: Typed) -> bool:
    # A chat numbers its messages in order. Only the number of the card's newest copy is known.
    if message.message_id and card.message_id and message.message_id < card.message_id:
        return card.shown == card.first_shown or message.earliest < (card.first_shown or 0)
    return message.at <= card.issued


def _is_like(word: str, previous: str) -> bool:
    """Someone who is lost may give "?" for every gap."""
    is_word = any(map(str.isalnum, previous))
    return is_word and SequenceMatcher(None, normal_form(word), normal_form(previous)).ratio() >= _ALIKE


def _on_alarm(turn: Turn, alarm: Alarm) -> None:
    match alarm:
        case Alarm.WARNING:
            left = turn.sitting.limit - turn.sitting.seconds - turn.elapsed
            turn.sitting = replace(turn.sitting, warned=True)
            if left > 0 and not turn.person.muted:
                turn.repeat(in_place=True, note=turn.say("warning", time=cards.clock_face(left)))
        case Alarm.DEADLINE:
            sitting = turn.sitting
            turn.sitting = sittings.interrupted(sitting, turn.study, sitting.limit, Cut.DEADLINE)
            turn.advance()
        case Alarm.QUESTION_LIMIT:
            turn.sitting = sittings.with_question_missed(turn.sitting, turn.study)
            turn.advance()
        case Alarm.AWAY:
            turn.sitting = sittings.settled(turn.sitting, returned=False)
            turn.enrolment = status.idled(turn.enrolment)
        case Alarm.INVITATION_LAPSED:
            joining.drop_invitation(turn)


def _refund(turn: Turn, downtime: Downtime) -> None:
    card, enrolment = turn.card, turn.person.current
    # Flagged now, since a tap made during the outage may end the sitting before `Recovered` comes.
    if downtime.outage and enrolment and enrolment.in_sitting:
        turn.sitting = replace(turn.sitting, outage=True)
    if card is None or card.since is None:
        return
    before = turn.elapsed
    turn.card = replace(card, spent=card.elapsed(downtime.since), since=max(card.since, downtime.at))
    if enrolment and enrolment.in_sitting and (refunded := turn.sitting.refunded) is not None:
        turn.sitting = replace(turn.sitting, refunded=refunded + before - turn.elapsed)


def _recovered(turn: Turn) -> None:
    card, enrolment = turn.card, turn.person.current
    if not (card and enrolment and enrolment.in_sitting):
        return
    turn.sitting = replace(turn.sitting, outage=True)
    if turn.person.muted:
        return
    # A copy that is still waiting to be sent gives way to the one with the apology.
    turn.card, turn.drop_pending = replace(card, spent=turn.elapsed, since=None), True
    turn.repeat(note=turn.say("outage"))


def _observed(turn: Turn, seen: Observed) -> None:
    """A page that was hidden until the time ran out can say so only afterwards."""
    enrolment = turn.person.current
    if enrolment and enrolment.sittings and (turn.sitting.running or turn.sitting.cut):
        sitting = turn.sitting
        hidden = min(sitting.hidden + seen.hidden, sitting.seconds + turn.elapsed, sitting.limit)
        turn.sitting = replace(sitting, hidden=hidden, translated=sitting.translated or seen.translated)


def _blocked(turn: Turn) -> None:
    """The clock runs on as for anyone who walks away, so unblocking in time resumes the sitting."""
    turn.person, turn.drop_pending = replace(turn.person, muted=True), True
    if turn.card and turn.card.since is None:
        turn.card = replace(turn.card, since=turn.event.at)

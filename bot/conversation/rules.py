"""The way in to the conversation: one event for one person, and what comes of it."""

from dataclasses import replace

from bot.conversation import cards, choices, joining, sittings
from bot.conversation.prompts import expects_typing
from bot.conversation.records import Answer, Card, Cut, Person, Reply, Status, Step
from bot.conversation.timers import Alarm, next_timer
from bot.conversation.turn import Turn
from bot.conversation.world import World
from bot.events import Action, Blocked, Command, Delivered, Due, Event, Gap, Preview, Recovered, Tapped, Typed
from bot.outgoing import Button, one_a_row

COMMANDS = ("start", "help", "language", "stop", "forget")
_FORGET = "forget"
_LANGUAGE = "language"
# Long enough for a double tap to be over and for an edit to have reached the phone.
_REPAIR_AFTER_SECONDS = 3


def respond(person: Person, event: Event, world: World) -> Turn:
    """Nothing is changed but the random generator: the caller stores the turn's person."""
    if isinstance(event, Action) and event.account.language not in ("", person.telegram_language):
        person = replace(person, telegram_language=event.account.language)
    turn = Turn(person, event, world)
    joining.catch_up(turn)
    match event:
        case Tapped():
            _tapped(turn, event)
        case Delivered():
            _delivered(turn, event)
        case Command():
            _commanded(turn, event)
        case Typed():
            _typed(turn, event.text)
        case Due():
            _due(turn)
        case Gap():
            _refund(turn, event)
        case Recovered():
            _recovered(turn)
        case Blocked():
            _blocked(turn)
        case Preview():
            joining.preview(turn, world.runs[event.study], event.cell)
    return turn


def _tapped(turn: Turn, tap: Tapped) -> None:
    kind, _, value = tap.data.partition(":")
    card = turn.card
    if card and kind == card.token:
        if turn.person.muted:
            turn.person = replace(turn.person, muted=False)
        _tapped_live(turn, card, value)
    elif kind == joining.JOIN:
        joining.start(turn, value)
    elif kind == _FORGET:
        _forget(turn, confirmed=value == "yes")
    elif kind == _LANGUAGE and value in turn.catalogues.languages:
        _set_language(turn, value)
    elif card and card.message_id is None and card.since is None:
        turn.toast = turn.say("on_its_way")
    else:
        turn.toast = turn.say("stale")
        # Old buttons on the live message mean that a slow edit landed on top of a newer one.
        if card and card.message_id == tap.message_id and turn.elapsed > _REPAIR_AFTER_SECONDS:
            turn.repeat(in_place=True)


def _tapped_live(turn: Turn, card: Card, value: str) -> None:
    if not turn.is_live(card):
        turn.toast = turn.say("stale")
        turn.advance()
        return
    places = [str(place) for place in range(cards.button_count(card.prompt, turn.view))]
    age = turn.event.at - (card.issued if card.first_sent is None else card.first_sent)
    guard = turn.run.study.settings.min_answer_seconds
    if value not in places:
        turn.toast = turn.say("stale")
    elif guard and age < guard and card.prompt.step in (Step.QUESTION, Step.RATING):
        turn.toast = turn.say("too_soon")
    else:
        choices.choose(turn, card.prompt, int(value))


def _delivered(turn: Turn, receipt: Delivered) -> None:
    card = turn.card
    if card is None or card.token != receipt.card:
        return
    first_sent = card.first_sent
    if card.since is None and card.message_id is None:
        waited = turn.enrolment.waited + max(0, receipt.at - card.issued)
        turn.enrolment = replace(turn.enrolment, waited=waited)
        first_sent = receipt.first_sent
    since = receipt.at if card.since is None else card.since
    message_id = receipt.message_id or card.message_id
    turn.card = replace(card, first_sent=first_sent, since=since, message_id=message_id)


def _commanded(turn: Turn, command: Command) -> None:
    turn.bury_card()
    say = turn.say
    match command.name:
        case "start":
            joining.start(turn, command.argument)
        case "help":
            contact = cards.contact(turn.run.study, say) if turn.person.current else ""
            turn.tell(cards.paragraphs(say("help"), contact))
        case "language":
            names = {code: turn.catalogues.pick(code).name_of(code) for code in turn.catalogues.languages}
            buttons = (Button(n[0].upper() + n[1:], f"{_LANGUAGE}:{code}") for code, n in names.items())
            turn.tell(say("choose_language"), one_a_row(*buttons))
        case "stop":
            previewing = turn.person.current and turn.person.current.previewed
            _stop(turn, say("preview_stopped" if previewing else "stopped"))
        case "forget":
            # Asked twice because it cannot be undone, and /forget is a link in other messages.
            buttons = (Button(say(f"forget_{word}"), f"{_FORGET}:{word}") for word in ("yes", "no"))
            turn.tell(say("forget_question"), one_a_row(*buttons))
        case _:
            _hint(turn)


def _stop(turn: Turn, goodbye: str) -> None:
    card = turn.card
    if turn.person.current:
        joining.leave(turn, Status.STOPPED)
    turn.person, turn.hush = replace(turn.person, muted=True), True
    turn.tell(goodbye, retires=card.message_id if card and card.prompt.step is not Step.END else None)


def _typed(turn: Turn, text: str) -> None:
    turn.bury_card()
    card = turn.card
    if card:
        # /stop leaves no card, so they had blocked the bot, and are back.
        turn.person = replace(turn.person, muted=False)
    if card and not turn.is_live(card):
        turn.advance()
    elif card and expects_typing(card.prompt, turn.run.study):
        # Text sent before the question was issued belongs to the question before it.
        if turn.event.at > card.issued:
            choices.type_reply(turn, card.prompt, text.strip())
    else:
        _hint(turn)


def _hint(turn: Turn) -> None:
    if not turn.person.muted:
        waiting = turn.card is not None and turn.card.prompt.step is not Step.END
        turn.tell(turn.say("hint" if waiting else "hint_idle"))


def _set_language(turn: Turn, language: str) -> None:
    turn.person = replace(turn.person, language=language)
    turn.replace_tapped(turn.say("language_set"))
    if turn.card and not turn.person.muted:
        turn.repeat()


def _forget(turn: Turn, *, confirmed: bool) -> None:
    if not confirmed:
        turn.replace_tapped(turn.say("forget_kept"))
        return
    turn.replace_tapped(turn.say("forgotten"))
    turn.farewell, turn.hush = replace(turn.messages.pop(), optional=False), True
    turn.person = Person(turn.person.account, met=turn.person.met)


def _due(turn: Turn) -> None:
    timer = next_timer(turn.person, turn.world)
    if timer is None or timer.at > turn.event.at:
        return
    match timer.alarm:
        case Alarm.WARNING:
            left = turn.sitting.limit - turn.sitting.seconds - turn.elapsed
            turn.sitting = replace(turn.sitting, warned=True)
            if left > 0 and not turn.person.muted:
                turn.tell(turn.say("warning", time=cards.clock_face(left)), optional=False)
        case Alarm.DEADLINE:
            sitting = turn.sitting
            turn.sitting = sittings.interrupted(sitting, turn.run.study, sitting.limit, Cut.DEADLINE)
            turn.advance()
        case Alarm.QUESTION_LIMIT:
            missed = Answer(turn.sitting.deals[len(turn.sitting.answers)].question, Reply.TIMEOUT)
            limit = turn.run.study.settings.seconds_per_question or 0
            turn.sitting = sittings.with_answer(turn.sitting, missed, limit)
            turn.advance()
        case Alarm.GRACE_OVER:
            turn.sitting = sittings.settled(turn.sitting, returned=False)
        case Alarm.IDLE:
            turn.enrolment = replace(turn.enrolment, status=Status.IDLE)
        case Alarm.INVITATION_LAPSED:
            joining.drop_invitation(turn)


def _refund(turn: Turn, gap: Gap) -> None:
    card, enrolment = turn.card, turn.person.current
    # Flagged now, since a tap made during the outage may end the sitting before `Recovered` comes.
    if gap.outage and enrolment and enrolment.in_sitting:
        turn.sitting = replace(turn.sitting, outage=True)
    if card and card.since is not None:
        turn.card = replace(card, spent=card.elapsed(gap.since), since=max(card.since, turn.event.at))


def _recovered(turn: Turn) -> None:
    card, enrolment = turn.card, turn.person.current
    if not (card and enrolment and enrolment.in_sitting):
        return
    turn.sitting = replace(turn.sitting, outage=True)
    if turn.person.muted:
        return
    turn.tell(turn.say("outage"), optional=False)
    if card.since is not None:
        turn.card = replace(card, spent=turn.elapsed, since=None)
        turn.repeat(optional=False)


def _blocked(turn: Turn) -> None:
    """The clock runs on as for anyone who walks away, so unblocking in time resumes the sitting."""
    turn.person, turn.hush = replace(turn.person, muted=True), True
    if turn.card and turn.card.since is None:
        turn.card = replace(turn.card, since=turn.event.at)

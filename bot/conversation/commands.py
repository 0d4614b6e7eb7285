"""A participant's commands, and the buttons that /language and /forget send."""

from collections.abc import Mapping
from dataclasses import replace

from bot.conversation import cards, joining
from bot.conversation.events import Command, Tapped
from bot.conversation.outgoing import Button, Menu, Priority
from bot.conversation.outside_ids import link_of
from bot.conversation.prompts import expects_typing
from bot.conversation.records import ENDINGS, Person, Step
from bot.conversation.turn import Turn
from content.wording.catalogue import Catalogue

NAMES = ("start", "help", "language", "stop", "forget")
BUTTONS = ("language", "forget", "stop")


def menu(say: Catalogue) -> tuple[tuple[str, str], ...]:
    return tuple((name, say(f"command_{name}")) for name in NAMES)


def carry_out(turn: Turn, command: Command) -> None:
    turn.bury_card()
    match command.name:
        case "start":
            joining.start(turn, command.link or link_of(command.argument))
        case "help":
            contact = cards.contact(turn.study, turn.say) if turn.person.current else ""
            turn.tell(cards.paragraphs(turn.say("help"), contact))
        case "language":
            names = {code: turn.catalogues.pick(code).name_of(code) for code in turn.catalogues.languages}
            labels = {code: name[0].upper() + name[1:] for code, name in names.items()}
            _offer(turn, "language", turn.say("choose_language"), labels, columns=2)
        case "stop" if _would_lose_text(turn) and open_question(turn) != "stop":
            ask(turn, "stop")
        case "stop":
            _stop(turn)
        case "forget" if not turn.person.is_stored:
            turn.tell(turn.say("forget_nothing"))
        case "forget":
            ask(turn, "forget")
        case _:
            hint(turn)


def hint(turn: Turn) -> None:
    card = turn.card
    if turn.person.muted:
        return
    if card is None or card.prompt.step is Step.END:
        turn.tell(turn.say("hint_idle"))
    elif turn.is_live(card) and expects_typing(card.prompt, turn.enrolment, turn.study):
        turn.tell(turn.say("hint_type"))
    else:
        turn.tell(turn.say("hint"))


def tapped(turn: Turn, tap: Tapped) -> None:
    kind, _, rest = tap.data.partition(":")
    choice, _, stamp = rest.partition(":")
    live = (
        choice in turn.catalogues.languages if kind == "language" else f"{kind}:{stamp}" == turn.person.asked
    )
    live = live and (kind != "stop" or _would_lose_text(turn))
    least = turn.study.settings.min_answer_seconds if turn.person.current else turn.world.min_answer_seconds
    if not (live and stamp.isdecimal()):
        turn.toast = turn.say("stale")
    elif not tap.could_have_read(int(stamp) / 1000, least):
        turn.toast = turn.say("too_soon")
    elif kind == "language":
        _set_language(turn, choice)
    else:
        turn.person = replace(turn.person, asked="")
        if choice == "yes":
            (_forget if kind == "forget" else _stop)(turn)
        elif kind == "forget":
            turn.replace_tapped(turn.say("forget_kept"))
        elif turn.card:
            turn.repeat(into=tap.message_id)


def _offer(turn: Turn, kind: str, question: str, labels: Mapping[str, str], columns: int = 1) -> str:
    """Returns the buttons' stamp: when they were sent, in milliseconds. No row is stored to hold that."""
    stamp = str(round(turn.event.at * 1000))
    buttons = tuple(Button(label, f"{kind}:{one}:{stamp}") for one, label in labels.items())
    rows = tuple(buttons[start : start + columns] for start in range(0, len(buttons), columns))
    # The live card takes the place of the question of /stop, and no edit can protect a message.
    turn.tell(question, rows, protected=kind == "stop")
    return stamp


def _would_lose_text(turn: Turn) -> bool:
    current = turn.person.current
    return bool(current and current.in_sitting and not current.previewed)


def _stop(turn: Turn) -> None:
    card, current = turn.card, turn.person.current
    if current is None:
        goodbye = turn.say("stopped_idle")
    elif current.previewed:
        goodbye = turn.say("preview_stopped")
    else:
        goodbye = turn.say("stopped" if current.consent else "declined")
    if current:
        goodbye = goodbye if current.status in ENDINGS else cards.unpaid(goodbye, current, turn.say)
        joining.leave(turn)
    turn.person, turn.drop_pending = replace(turn.person, muted=True, asked=""), True
    turn.replace_tapped(goodbye, study=current.study if current else "")
    if card and card.prompt.step is not Step.END:
        turn.messages[-1] = replace(turn.messages[-1], retires=card.message_id)


def _set_language(turn: Turn, language: str) -> None:
    turn.person = replace(turn.person, language=language)
    turn.replace_tapped(turn.say("language_set"))
    turn.menu = Menu(turn.person.address, menu(turn.say), Priority.REPLY)
    if turn.card and not turn.person.muted:
        turn.repeat()


def _joined(person: Person) -> frozenset[str]:
    return frozenset(one.study for one in person.enrolments if one.consent and not one.previewed)


def open_question(turn: Turn) -> str:
    """The command whose question is still open and came after the card's newest copy, or else ""."""
    card, (command, _, stamp) = turn.card, turn.person.asked.partition(":")
    shown = 0 if card is None else card.issued if card.shown is None else card.shown
    return command if stamp and int(stamp) >= round(shown * 1000) else ""


def ask(turn: Turn, command: str) -> None:
    """What cannot be undone is asked twice, since a command in a menu or a message takes only one tap."""
    say = turn.say
    if command == "stop":
        question, labels = say("stop_question"), {"no": say("go_on"), "yes": say("command_stop")}
    else:
        final = say("forget_final") if _joined(turn.person) else ""
        question = cards.paragraphs(say("forget_question"), final)
        labels = {"yes": say("forget_yes"), "no": say("forget_no")}
    turn.person = replace(turn.person, asked=f"{command}:{_offer(turn, command, question, labels)}")


def _forget(turn: Turn) -> None:
    person, farewell = turn.person, turn.say("forgotten")
    unfinished = person.current if person.current and person.current.status not in ENDINGS else None
    turn.replace_tapped(cards.unpaid(farewell, unfinished, turn.say) if unfinished else farewell)
    turn.world.links.pop(person.address, None)
    turn.farewell, turn.drop_pending = replace(turn.messages.pop(), optional=False), True
    if person.language:
        turn.menu = Menu(person.address, (), Priority.REPLY)
    # Otherwise erasing would be a way to retry the language question, wipe a failed check or be paid twice.
    turn.person = Person(person.address, met=person.met, withdrawn=person.withdrawn | _joined(person))

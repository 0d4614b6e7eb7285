"""The researchers' catalogue, and fitting long replies into messages."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files

from bot.conversation.events import Address
from bot.conversation.outgoing import Button, Keyboard, Message, Priority
from bot.conversation.world import StudyState
from content.problems import Refusal
from content.text.chunking import chunks, utf16_units
from content.wording.catalogue import BASE_LANGUAGE, Catalogue

say = Catalogue(BASE_LANGUAGE, tomllib.loads((files("bot.research") / "messages.toml").read_text("utf-8")))

# Of the 4,096 that Telegram takes; the rest is left for a heading.
_MOST_UNITS = 3800
_LONGEST_LABEL = 60
# A researcher's button holds a command line.
PREFIX = "/"
# Marks a researcher's message with buttons, so that the bot hears when it has been delivered.
CARD = "/"


def refusal(key: str, **values: object) -> Refusal:
    return Refusal(say(key, **values))


def button(label: str, *words: object) -> Button:
    short = " ".join(label.split())[:_LONGEST_LABEL]
    return Button(short, PREFIX + " ".join(map(str, words)))


def bullets(items: Sequence[object], most: int = 12) -> str:
    rest = [say("and_more", count=len(items) - most)] if len(items) > most else []
    return "\n".join([*(f"• {item}" for item in items[:most]), *rest])


def names(systems: Iterable[str]) -> str:
    return ", ".join(f"“{system}”" for system in systems)


def phase_of(state: StudyState) -> str:
    return say("phase_unlinked" if state.unlinked else f"phase_{state.phase}")


def heading_of(state: StudyState) -> str:
    return say("study_heading", study=state.name, phase=phase_of(state))


def messages(chat: Address, text: str, heading: str = "", buttons: Keyboard = ()) -> list[Message]:
    """As few as will hold the text, with the heading on the first and the buttons on the last."""
    told = [Message(chat, piece, priority=Priority.RESEARCH) for piece in _pieces(text)]
    told[0] = replace(told[0], heading=heading)
    if buttons:
        told[-1] = replace(told[-1], buttons=buttons, card=CARD)
    return told


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for line in text.split("\n"):
        for part in (line,) if utf16_units(line) <= _MOST_UNITS else chunks(line):
            if utf16_units(piece + part) > _MOST_UNITS:
                yield piece.strip()
                piece = ""
            piece += part + "\n"
    yield piece.strip()

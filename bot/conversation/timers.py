"""What happens by itself, and when. Every timer runs on the live card's stopwatch."""

from collections.abc import Container
from enum import IntEnum, auto
from typing import NamedTuple

from bot.conversation.records import Card, Enrolment, Person, Status, Step
from bot.conversation.world import World
from content.model.counting import GRACE_MINUTES

# How long a place is kept for a reader who does nothing: after their time has run out, and during a break.
GRACE_SECONDS = GRACE_MINUTES * 60
BREAK_SECONDS = 5 * 60
INVITATION_SECONDS = 7 * 24 * 3600
WARNING_SECONDS = 60
WARNING_SHARE = 0.25
# A tap takes a moment to arrive, so one that comes this soon after a limit was made in time.
TRANSIT_SECONDS = 1


# Several are looked up for each tap, and a plain Enum is slow to hash.
class Alarm(IntEnum):
    DEADLINE = auto()
    QUESTION_LIMIT = auto()
    WARNING = auto()
    AWAY = auto()
    INVITATION_LAPSED = auto()


LIMITS = (Alarm.DEADLINE, Alarm.QUESTION_LIMIT)


class Timer(NamedTuple):
    at: float
    alarm: Alarm


def next_timer(person: Person, world: World, among: Container[Alarm] = tuple(Alarm)) -> Timer | None:
    card, enrolment = person.card, person.current
    if card is None or card.since is None or enrolment is None:
        return None
    waits = _waits(card, enrolment, world)
    alarm = min([alarm for alarm in waits if alarm in among], key=waits.__getitem__, default=None)
    return Timer(card.since + waits[alarm] - card.spent, alarm) if alarm else None


def time_allowed(card: Card, enrolment: Enrolment, world: World) -> float | None:
    """What the card's stopwatch may reach before a limit ends it."""
    waits = _waits(card, enrolment, world)
    return min([waits[alarm] for alarm in LIMITS if alarm in waits], default=None)


def seconds_held(person: Person, world: World, now: float) -> float:
    """For how much longer a reader keeps their place if they do nothing more."""
    card, enrolment = person.card, person.current
    if card is None or enrolment is None:
        return 0
    waits = _waits(card, enrolment, world)
    held = waits[Alarm.DEADLINE] + GRACE_SECONDS if enrolment.in_sitting else waits.get(Alarm.AWAY, 0)
    return max(0, held - card.elapsed(now))


def _waits(card: Card, enrolment: Enrolment, world: World) -> dict[Alarm, float]:
    waits: dict[Alarm, float] = {}
    if enrolment.consent is None:
        waits[Alarm.INVITATION_LAPSED] = INVITATION_SECONDS
    elif enrolment.in_sitting:
        sitting = enrolment.sittings[-1]
        waits[Alarm.DEADLINE] = left = sitting.limit - sitting.seconds
        limit = world.studies[enrolment.study].study.settings.seconds_per_question
        if limit and card.prompt.step is Step.QUESTION:
            waits[Alarm.QUESTION_LIMIT] = limit
        if not sitting.warned:
            waits[Alarm.WARNING] = left - min(WARNING_SECONDS, WARNING_SHARE * sitting.limit)
    elif enrolment.status is Status.READING:
        waits[Alarm.AWAY] = GRACE_SECONDS if enrolment.sittings[-1].cut else BREAK_SECONDS
    return waits

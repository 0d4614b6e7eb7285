"""Whether a study takes a reader now. Which text they get is for the allocator to say."""

from dataclasses import replace
from typing import Literal

from bot.conversation.records import MAIN, Enrolment, Person, Status
from bot.conversation.world import Phase, StudyState, World
from content.allocation.allocator import Applicant, Refused, Room
from content.model.study import Study

_EARNED = (Status.FINISHED, Status.INCOMPLETE, Status.FAILED_CHECK)


def readable(enrolment: Enrolment, study: Study) -> tuple[str, ...]:
    """The languages in which their level is high enough. One not yet asked about may still be."""
    least = study.settings.min_proficiency
    return tuple(
        code for code in study.languages if enrolment.proficiency.get(code, least).rank >= least.rank
    )


def applicant(person: Person, enrolment: Enrolment, world: World) -> Applicant:
    study = world.studies[enrolment.study].study
    texts = (text for other in world.outside_ids.others(enrolment) for text in other.texts)
    under_id = (study.fingerprints.get(text, frozenset()) for text in texts)
    same = world.outside_ids.same_participant(enrolment)
    own = (sitting.cell.system for sitting in enrolment.sittings)
    return Applicant(
        languages=readable(enrolment, study),
        met=frozenset[str]().union(*person.met, *under_id),
        systems=[*(system for other in same for system in other.systems), *own],
        admitted=enrolment.status is Status.READING,
        has_seat=enrolment.reservation.seat or any(other.seat for other in same),
    )


def room_for(person: Person, enrolment: Enrolment, world: World) -> Room:
    if enrolment.previewed:
        return Room([enrolment.previewed])
    state = world.studies[enrolment.study]
    if state.name in person.withdrawn:
        return Room(refused=Refused.WITHDRAWN)
    # Whoever has begun may finish, even in a study that has been paused or closed since.
    if enrolment.status is not Status.READING and (refused := _not_recruiting(state, enrolment, world)):
        return Room(refused=refused)
    allocator, reader = world.allocator(state, enrolment.round), applicant(person, enrolment, world)
    room = allocator.room_for(reader)
    if not (enrolment.prolific and room.refused in (Refused.WAIT, Refused.FULL)):
        return room
    # Prolific replaces whoever leaves at once, though their place may still be held here.
    if allocator.occupancy.scored < (allocator.planned_sittings or 0):
        return allocator.room_for(replace(reader, admitted=True))
    return Room(refused=Refused.FULL)


def id_refusal(enrolment: Enrolment, world: World) -> Literal["", "id_busy", "id_used"]:
    """The key of the message that says why their outside id cannot read, if it cannot."""
    same = world.outside_ids.same_participant(enrolment)
    # An id can be guessed, so a new arrival never ends another's reading. It waits for that to end.
    if any(other.status is Status.READING for other in same):
        return "id_busy"
    # It is used once they have had their ending or all their texts elsewhere. Erasing is an ending too.
    final = _EARNED if enrolment.sittings else (*_EARNED, Status.SCREENED_OUT)
    has_ended = any(other.status in final for other in same) or world.outside_ids.has_withdrawn(enrolment)
    left = world.studies[enrolment.study].study.texts_each - len(enrolment.sittings)
    has_read_all = sum(len(other.texts) for other in same) >= max(1, left)
    return "id_used" if has_ended or has_read_all else ""


def is_overdue(state: StudyState, wall: float) -> bool:
    closes_at = state.study.settings.closes_at
    return closes_at is not None and wall >= closes_at.timestamp()


def _not_recruiting(state: StudyState, enrolment: Enrolment, world: World) -> Refused | None:
    if state.phase is Phase.CLOSED:
        filled = state.reached_plan and world.allocator(state).is_filled
        return Refused.FULL if filled and not is_overdue(state, world.wall) else Refused.CLOSED
    if enrolment.round != state.round and enrolment.round != MAIN:
        return Refused.FULL
    if not state.recruiting or enrolment.round != state.round:
        return Refused.PAUSED
    return Refused.CLOSED if state.phase is Phase.OPEN and is_overdue(state, world.wall) else None

"""Outside ids. All who arrive with one id, in any browser or account, are one participant."""

import hmac
import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.conversation.events import Link
from bot.conversation.records import Enrolment, Status
from content.text.names import normalise_id

LONGEST_OUTSIDE_ID = 200
# Researchers are told when an id has had this many arrivals.
_CROWDS = (3, 10, 30, 100)
# Such as {{%PROLIFIC_PID%}}, %SURVEY_CODE%, ${e://Field/id} and [id]. A link's %AC… is decoded to U+FFFD.
_TEMPLATE = re.compile(r"[{\[<%$*\ufffd].*[}\]>%*]|\$\w+|\W*")
_PLACEHOLDER = re.compile(
    r"undefined|null|none|n/a|xxx+|surveycode|studentnumber"
    r"|(your|outside|participant|student|worker|user|session|study|prolific)?p?id"
)
_PROLIFIC_ID = re.compile("[0-9a-f]{24}")


def id_key(outside_id: str) -> str:
    """The form to compare. It is empty for what is no id, such as a placeholder that was never filled in."""
    key = normalise_id(outside_id)
    return "" if _TEMPLATE.fullmatch(key) or _PLACEHOLDER.fullmatch(re.sub("[_-]", "", key)) else key


def id_hash(key: bytes, outside_id: str) -> bytes:
    """A keyed hash, which recognises an erased reader's id but does not give it."""
    return hmac.digest(key, f"outside id {id_key(outside_id)}".encode(), "sha256")[:16]


def link_of(payload: str) -> Link:
    """A payload of /start is a study's name, `_` and an outside id."""
    name, _, outside_id = payload.partition("_")
    outside_id = outside_id[:LONGEST_OUTSIDE_ID] if id_key(outside_id) else ""
    return Link(name.lower(), outside_id, prolific=bool(_PROLIFIC_ID.fullmatch(outside_id)))


def first_arrivals(arrivals: Iterable[tuple[int, int, str]]) -> list[int]:
    """For each enrolment, round and outside id, in order: the first enrolment of the same participant."""
    first: dict[tuple[int, str | int], int] = {}
    return [first.setdefault((round, id_key(outside_id) or id), id) for id, round, outside_id in arrivals]


class Arrival(NamedTuple):
    """What is known of an enrolment that has an outside id, and has consented."""

    enrolment: int
    round: int
    status: Status
    seat: bool
    texts: tuple[str, ...]
    systems: tuple[str, ...]


class OutsideIds:
    def __init__(self, key: bytes = b"") -> None:
        self._key = key
        # The hashes of erased readers, each with a study that they cannot join again.
        self.withdrawn: set[tuple[bytes, str]] = set()
        # By study and id, then by enrolment.
        self._arrivals: dict[tuple[str, str], dict[int, Arrival]] = {}
        # The studies in which one id has had many arrivals, with their number, until researchers are told.
        self.crowded: dict[str, int] = {}

    def add(self, study: str, outside_id: str, arrival: Arrival) -> None:
        if key := id_key(outside_id):
            self._arrivals.setdefault((study, key), {})[arrival.enrolment] = arrival

    def record(self, enrolment: Enrolment, *, present: bool) -> None:
        if not (enrolment.outside_id and enrolment.consent) or enrolment.previewed:
            return
        if present:
            texts = tuple(sitting.cell.text for sitting in enrolment.sittings)
            systems = tuple(sitting.cell.system for sitting in enrolment.sittings)
            seat = enrolment.reservation.seat
            arrival = Arrival(enrolment.id, enrolment.round, enrolment.status, seat, texts, systems)
            self.add(enrolment.study, enrolment.outside_id, arrival)
            return
        key = (enrolment.study, id_key(enrolment.outside_id))
        self._arrivals.get(key, {}).pop(enrolment.id, None)
        if not self._arrivals.get(key):
            self._arrivals.pop(key, None)

    def others(self, enrolment: Enrolment) -> list[Arrival]:
        """The other arrivals with its id, in any round."""
        if not enrolment.outside_id or enrolment.previewed:
            return []
        arrivals = self._arrivals.get((enrolment.study, id_key(enrolment.outside_id)), {})
        return [arrival for id, arrival in arrivals.items() if id != enrolment.id]

    def same_participant(self, enrolment: Enrolment) -> list[Arrival]:
        return [other for other in self.others(enrolment) if other.round == enrolment.round]

    def has_withdrawn(self, enrolment: Enrolment) -> bool:
        if not (self.withdrawn and enrolment.outside_id) or enrolment.previewed:
            return False
        return (id_hash(self._key, enrolment.outside_id), enrolment.study) in self.withdrawn

    def count_newcomer(self, enrolment: Enrolment) -> None:
        if (count := len(self.same_participant(enrolment)) + 1) in _CROWDS:
            self.crowded[enrolment.study] = count

"""What the rules may consult besides the person: the studies and how full they are."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from random import Random

from bot.conversation.events import Address, Link
from bot.conversation.outgoing import Priority
from bot.conversation.outside_ids import OutsideIds
from bot.conversation.records import MAIN, Enrolment, Person
from content.allocation.allocator import Allocator, Stage
from content.allocation.occupancy import Occupancy
from content.model.counting import counts
from content.model.race import ROUNDS, Look, Race
from content.model.settings import Goal, Settings
from content.model.study import Study
from content.model.timing import possible_limits, usual_minutes
from content.wording.catalogue import Catalogues

DEFAULT_SECONDS: float = Settings.model_fields["min_answer_seconds"].default


@dataclass(frozen=True)
class Edition:
    """One stored version of a study, with what is worked out from it only once."""

    study: Study
    version: int

    @cached_property
    def catalogues(self) -> Catalogues:
        return Catalogues(self.study)

    @cached_property
    def minutes(self) -> int:
        return usual_minutes(self.study)

    @cached_property
    def limits(self) -> dict[str, frozenset[float]]:
        """The time limits that a reader of each language may meet."""
        found: dict[str, set[float]] = defaultdict(set)
        for text, language in self.study.texts_in_languages:
            found[language] |= possible_limits(self.study, text, language)
        return {language: frozenset(limits) for language, limits in found.items()}


class Phase(StrEnum):
    DRAFT = "draft"
    PILOT = "pilot"
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


@dataclass(frozen=True)
class StudyState:
    """A study as it stands in the database."""

    edition: Edition
    phase: Phase = Phase.DRAFT
    pilot: int = 0
    pilot_size: int = 0
    opened_at: float | None = None
    # The plan and the version that the first sittings were made under.
    planned_sittings: int | None = None
    first_version: int = 0
    reached_plan: bool = False
    replanned: bool = False
    # Closed, and the last reader has finished.
    settled: bool = False
    excluded_questions: frozenset[tuple[str, str]] = frozenset()
    # Nothing leads from its data to a Telegram account or a name.
    unlinked: bool = False
    stage: Stage = field(default_factory=Stage)
    race: Race = field(default_factory=Race)

    @property
    def study(self) -> Study:
        return self.edition.study

    @property
    def name(self) -> str:
        return self.edition.study.name

    @property
    def round(self) -> int:
        """The round that a newcomer joins."""
        return self.pilot if self.phase is Phase.PILOT else MAIN

    @property
    def recruiting(self) -> bool:
        return self.phase in (Phase.OPEN, Phase.PILOT)

    @property
    def has_plan(self) -> bool:
        return bool(self.planned_sittings or self.study.settings.closes_at)

    @property
    def is_won(self) -> bool:
        """Whether its race has one system left."""
        return bool(self.race.looks) and len(self.stage.racing(self.study)) == 1

    @property
    def is_racing(self) -> bool:
        """Whether looks are still taken. Their thresholds hold only for the plan that the race began with."""
        return self.study.settings.goal is Goal.BEST and not (self.replanned or self.settled or self.is_won)

    def after_look(self, look: Look) -> "StudyState":
        race = Race(look.round, (*self.race.looks, replace(look, seen=())))
        if look.round == ROUNDS:
            return replace(self, race=race)
        state = replace(self, race=race, stage=self.stage.after_look(look, self.study))
        return replace(state, phase=Phase.CLOSED, reached_plan=True) if state.is_won else state


@dataclass
class World:
    rng: Random
    studies: dict[str, StudyState] = field(default_factory=dict)
    occupancy: defaultdict[tuple[str, int], Occupancy] = field(default_factory=lambda: defaultdict(Occupancy))
    outside_ids: OutsideIds = field(default_factory=OutsideIds)
    # The last link of each account that has yet to consent, for a bare /start. It is never stored.
    links: dict[Address, Link] = field(default_factory=dict)
    last_enrolment: int = 0
    # The time of day, for records and closing dates only: it may jump, so no clock runs on it.
    wall: float = 0
    # Messages of these priorities would have to queue just now.
    congested: frozenset[Priority] = frozenset()
    catalogues: Catalogues = field(default_factory=Catalogues)

    @property
    def min_answer_seconds(self) -> float:
        """For buttons that belong to no study. Scripted readers of any study may tap them at once."""
        least = (state.study.settings.min_answer_seconds for state in self.studies.values())
        return min([DEFAULT_SECONDS, *least])

    def allocator(self, state: StudyState, round: int | None = None) -> Allocator:
        """For this round, or else for the one that a newcomer would join."""
        round = state.round if round is None else round
        pilot_size = None if round == MAIN else state.pilot_size
        return Allocator(state.study, self.occupancy[state.name, round], state.stage, pilot_size)

    def look_due(self, state: StudyState) -> int | None:
        """The round of a race that has ended since its last look. The last round ends with the study."""
        if not state.is_racing:
            return None
        allocator = self.allocator(state, MAIN)
        ended = allocator.rounds_ended(allocator.occupancy.scored)
        return ended if ended > state.race.rounds_ended else None

    def record(self, before: Person, after: Person) -> list[Enrolment]:
        """Bring the sums up to date with one person's change. Returns the enrolments that changed them."""
        if list(map(_summed, before.enrolments)) == list(map(_summed, after.enrolments)):
            return []
        changed = [one for one in after.enrolments if one not in before.enrolments]
        self.swap([one for one in before.enrolments if one not in after.enrolments], changed)
        return changed

    def swap(self, old: Iterable[Enrolment], new: Iterable[Enrolment]) -> None:
        """Take some enrolments out of the sums, and put others in."""
        for enrolments, times in ((old, -1), (new, 1)):
            for enrolment in enrolments:
                occupy(self.occupancy[enrolment.study, enrolment.round], enrolment, times)
                self.outside_ids.record(enrolment, present=times > 0)
                self.last_enrolment = max(self.last_enrolment, enrolment.id)


def occupy(occupancy: Occupancy, enrolment: Enrolment, times: int = 1) -> None:
    """Add an enrolment to the sums, or with -1 take it out."""
    occupancy.add_reservation(enrolment.reservation, enrolment.languages, times)
    for sitting in filter(enrolment.holds_cell, enrolment.sittings):
        occupancy.add_sitting(sitting.cell, sitting.task, times, sitting.stage)
        if not sitting.control and counts(sitting.status, enrolment.left_out):
            occupancy.scored += times


def _summed(enrolment: Enrolment) -> tuple[object, ...]:
    """All of an enrolment that the world's sums depend on. Most taps change none of it."""
    return (
        *(enrolment.id, enrolment.study, enrolment.round, enrolment.outside_id, enrolment.previewed),
        *(enrolment.status, enrolment.left_out, enrolment.languages, enrolment.quota),
        *(enrolment.consent, enrolment.shared_id),
        [(one.cell, one.task, one.stage, one.status, one.too_fast) for one in enrolment.sittings],
    )

"""The rules of allocation: whether there is room for a reader, and what they read next."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random

from content.allocation.occupancy import Occupancy, Task
from content.model.fingerprints import count_distinct
from content.model.race import OPENING_ROUNDS, ROUNDS, Look
from content.model.settings import Claim, Goal
from content.model.study import NO_TEXT, Cell, Study


class Refused(StrEnum):
    """Why a reader gets no text. Each value is the key of the message that says so."""

    WAIT = "wait"
    PAUSED = "paused"
    FULL = "full"
    CLOSED = "closed"
    ALREADY_READ = "already_read"
    WITHDRAWN = "withdrawn"

    @property
    def for_now(self) -> bool:
        return self in (Refused.WAIT, Refused.PAUSED)


@dataclass(frozen=True)
class Room:
    """The cells that a reader could be given; where there are none, why."""

    cells: Sequence[Cell] = ()
    refused: Refused | None = None


@dataclass(frozen=True)
class Applicant:
    """A reader who wants a text."""

    languages: tuple[str, ...]
    # The fingerprints of the texts that they have met, in any study.
    met: frozenset[str] = frozenset()
    # The systems of their sittings in this round.
    systems: Sequence[str] = ()
    # They have begun, and are owed the rest of their texts.
    admitted: bool = False
    has_seat: bool = False


@dataclass(frozen=True)
class Stage:
    """A span in which the same systems are served. Adding or dropping a system starts the next.

    Readers differ from week to week, so systems are compared only through readers of the same stage.
    """

    number: int = 1
    # Systems of the study that are not served in this stage.
    retired: frozenset[str] = frozenset()

    def racing(self, study: Study) -> tuple[str, ...]:
        return tuple(system for system in study.competitors if system not in self.retired)

    def after_look(self, look: Look, study: Study) -> "Stage":
        leaving = set(look.dropped)
        if look.round >= OPENING_ROUNDS:
            leaving |= set(study.systems) - set(study.competitors)
            if study.control_cells:
                leaving.add(NO_TEXT)
        return self if leaving <= self.retired else Stage(self.number + 1, self.retired | leaving)


@dataclass(frozen=True)
class Allocator:
    """For one round of a study. A pilot has a size of its own, no control and no goal."""

    study: Study
    occupancy: Occupancy
    stage: Stage = field(default_factory=Stage)
    pilot_size: int | None = None

    @property
    def is_filled(self) -> bool:
        """Whether the round has all the readers that were planned. A race that is won needs no more."""
        if self.is_won:
            return True
        if self._seats is not None:
            filled = self.occupancy.seats >= self._seats
        else:
            filled = bool(self.study.settings.readers_per_cell) and not self.shortfall(self.served)
        return filled and (NO_TEXT in self.stage.retired or not self._short_controls())

    @property
    def is_won(self) -> bool:
        return self._goal is Goal.BEST and len(self.stage.racing(self.study)) == 1

    @property
    def served(self) -> list[Cell]:
        retired = self.stage.retired if self.pilot_size is None else ()
        return [cell for cell in self.study.cells if cell.system not in retired]

    @property
    def fill(self) -> Mapping[Cell, int]:
        """The sittings that are kept in balance.

        A system that joins is compared only through readers of its own stage, so the count starts afresh.
        In a race systems only leave, and those that stay have had the same readers all along.
        """
        if self.stage.number == 1 or self._goal is Goal.BEST or self.pilot_size is not None:
            return self.occupancy.cells
        staged, number = self.occupancy.staged, self.stage.number
        return Counter({cell: count for (stage, cell), count in staged.items() if stage == number})

    @property
    def planned_sittings(self) -> int | None:
        """With `readers_per_cell`, the sittings from before a system joined come on top of the plan."""
        study = self.study
        if self.pilot_size is not None:
            return self.pilot_size * study.texts_each
        if not study.settings.readers_per_cell:
            return study.planned_sittings
        fill = self.fill
        earlier = sum(self.occupancy.cells[cell] - fill.get(cell, 0) for cell in study.cells)
        return earlier + (study.planned_sittings or 0)

    def rounds_ended(self, scored: int) -> int:
        """How many of a race's rounds are over, given the scored sittings of texts.

        The last round is never counted here: it ends with the study.
        """
        ended = ROUNDS * scored // (self.study.planned_sittings or 1)
        if self._seats:
            # Readers who stop early keep their seat, and leave the sittings short of the plan.
            finished = self.occupancy.seats - self.occupancy.unsettled.total()
            ended = max(ended, ROUNDS * finished // self._seats)
        return min(ended, ROUNDS - 1)

    def shortfall(self, cells: Iterable[Cell]) -> int:
        """How many more sittings these cells need to reach `readers_per_cell`."""
        fill, wanted = self.fill, self._wanted
        if self._goal is not Goal.BEST:
            return sum(max(0, wanted[cell.system] - fill.get(cell, 0)) for cell in cells)
        # The places of a system that left the race go to those that stay in its language.
        lacking = Counter[str]()
        for cell in self.study.cells:
            lacking[cell.language] += wanted[cell.system] - fill.get(cell, 0)
        return sum(max(0, lacking[code]) for code in {cell.language for cell in cells})

    def room_for(self, reader: Applicant) -> Room:
        unmet = {text for text, marks in self.study.fingerprints.items() if reader.met.isdisjoint(marks)}

        def suited(cells: Iterable[Cell]) -> list[Cell]:
            return [cell for cell in cells if cell.text in unmet and cell.language in reader.languages]

        cells = suited(self.served)
        if not cells:
            # Only systems that left a race may have their language. They must not learn of that.
            return Room(refused=Refused.FULL if suited(self.study.cells) else Refused.ALREADY_READ)
        # A reader's first sitting settles whether they read texts or belong to the control.
        is_control = NO_TEXT in reader.systems
        is_open = is_control or not (reader.systems or NO_TEXT in self.stage.retired)
        controls = suited(self._short_controls()) if is_open else []
        if is_control or not (reader.admitted or self._is_needed(reader, cells)):
            cells = []
        if cells or controls:
            return Room(cells + controls)
        return Room(refused=Refused.WAIT if self._is_worth_waiting(reader) else Refused.FULL)

    def next_cell(self, reader: Applicant, room: Room, rng: Random) -> Cell:
        study, fill = self.study, self.fill
        balance = Balance(fill, Counter(reader.systems), rng)
        if study.settings.claim is Claim.SIMILAR_TEXTS:
            return balance.completing(room.cells)
        if self._goal is not Goal.BASELINE:
            return balance.least_filled(room.cells)
        wanted = self._wanted
        short = [
            cell for cell in room.cells if cell.system == NO_TEXT or fill.get(cell, 0) < wanted[cell.system]
        ]
        cells = short if any(cell.system != NO_TEXT for cell in short) else room.cells
        return balance.favouring(cells, study.settings.baseline, study.baseline_weight)

    def next_task(self, cell: Cell, rng: Random) -> Task:
        if cell.system == NO_TEXT:
            return Task.QUESTIONS
        if not self.study.settings.one_measure_each:
            return Task.ALL
        tasks = [Task.QUESTIONS] if self.study.questions_on(cell.text, cell.language) else []
        tasks += map(Task, self.study.settings.ratings)
        return min(tasks, key=lambda task: (self.occupancy.tasks[cell, task], rng.random()))

    def quota(self, reader: Applicant, room: Room, cell: Cell) -> int:
        """How many texts in all a reader will get who is now given this cell."""
        is_control = cell.system == NO_TEXT
        texts = dict.fromkeys([other.text for other in room.cells if (other.system == NO_TEXT) == is_control])
        available = count_distinct(map(self.study.fingerprints.__getitem__, texts))
        return min(self.study.settings.texts_per_participant, len(reader.systems) + available)

    @property
    def _seats(self) -> int | None:
        return self.study.settings.participants if self.pilot_size is None else self.pilot_size

    @property
    def _goal(self) -> Goal:
        return self.study.settings.goal if self.pilot_size is None else Goal.RANKING

    @property
    def _wanted(self) -> dict[str, int]:
        return {system: self.study.readers_wanted(system) for system in self.study.systems}

    def _short_controls(self) -> list[Cell]:
        if self.pilot_size is not None:
            return []
        wanted = self.study.settings.no_text_readers
        return [cell for cell in self.study.control_cells if self.occupancy.cells[cell] < wanted]

    def _is_needed(self, reader: Applicant, cells: list[Cell]) -> bool:
        if self._seats:
            return self.occupancy.seats < self._seats or reader.has_seat
        if not self.study.settings.readers_per_cell:
            return True
        return self.shortfall(cells) > 0 and self._has_unpromised_sittings(reader.languages)

    def _has_unpromised_sittings(self, languages: tuple[str, ...]) -> bool:
        """Whether these languages lack more sittings than the readers under way have yet to begin.

        Some of those readers can read other languages too, so the same must hold for all of theirs together.
        """
        served = self.served
        lacking = {
            code: self.shortfall(cell for cell in served if cell.language == code)
            for code in self.study.languages
        }
        promised = _sharing_a_language(self.occupancy.promised, languages)

        def has_spare(codes: set[str]) -> bool:
            # Texts promised beyond what a reader's languages lack fill nothing.
            taken = sum(
                min(count, sum(lacking[code] for code in theirs))
                for theirs, count in promised.items()
                if set(theirs) <= codes
            )
            return sum(lacking[code] for code in codes) > taken

        return has_spare(set(languages)) and has_spare(set(languages).union(*promised))

    def _is_worth_waiting(self, reader: Applicant) -> bool:
        if reader.admitted:
            return False
        # A seat that becomes free is of use to anyone, but a cell only to those who read its language.
        if self.pilot_size is None and self.study.settings.readers_per_cell:
            return bool(_sharing_a_language(self.occupancy.unsettled, reader.languages))
        return bool(self.occupancy.unsettled.total())


def _sharing_a_language(
    counts: Counter[tuple[str, ...]], languages: tuple[str, ...]
) -> dict[tuple[str, ...], int]:
    return {theirs: count for theirs, count in counts.items() if count and set(theirs) & set(languages)}


@dataclass(frozen=True)
class Balance:
    """`fill` counts the sittings of each cell, and `seen` one reader's sittings of each system."""

    fill: Mapping[Cell, int]
    seen: Mapping[str, int]
    rng: Random

    def least_filled(self, cells: Sequence[Cell]) -> Cell:
        """The emptiest cell; ties go to the system that the reader has seen least, then to chance."""
        return self.rng.choice(self._emptiest(cells))

    def completing(self, cells: Sequence[Cell]) -> Cell:
        """As `least_filled`, but the last ties go to the text that is nearest to being read in every system.

        So a new text is begun, at random, only when no text under way lacks a system that the reader is due.
        """
        ties = self._emptiest(cells)
        level = self.fill.get(ties[0], 0)
        ahead = Counter([cell[:2] for cell, count in self.fill.items() if count > level])
        return self.rng.choice(_lowest(ties, [-ahead.get(cell[:2], 0) for cell in ties]))

    def favouring(self, cells: Sequence[Cell], baseline: str, weight: float) -> Cell:
        """As `least_filled`, but each cell of the baseline gets `weight` times the readers of another.

        The baseline's share holds all along, and for each reader. Filling its cells first would give it
        readers of its own, who may differ from the rest.
        """
        fill, seen = self.fill, self.seen
        own = [cell for cell in cells if cell.system == baseline]
        others = [cell for cell in cells if cell.system != baseline]
        other = self.least_filled(others or own)
        if not (own and others) or other.system == NO_TEXT:
            return other
        read = [cell for cell in cells if cell.system != NO_TEXT]
        share = weight * len(own) / (weight * len(own) + len(read) - len(own))
        owed_by_study = share * sum(fill.get(one, 0) for one in read) - sum(fill.get(one, 0) for one in own)
        owed_to_reader = share * sum(seen.values()) - seen.get(baseline, 0)
        return self.least_filled(own) if self.rng.random() < share + owed_by_study + owed_to_reader else other

    def _emptiest(self, cells: Sequence[Cell]) -> list[Cell]:
        emptiest = _lowest(cells, [self.fill.get(cell, 0) for cell in cells])
        return _lowest(emptiest, [self.seen.get(cell.system, 0) for cell in emptiest])


def _lowest(cells: Sequence[Cell], counts: list[int]) -> list[Cell]:
    least = min(counts)
    return [cell for cell, count in zip(cells, counts, strict=True) if count == least]

"""How full a round of a study is, kept as running sums of what each enrolment claims."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.conversation.records import Enrolment, LeftOut, Measure, Sitting, SittingStatus, Status
from content.study import Cell


class Claim(NamedTuple):
    """What an enrolment takes up, besides the cells of its sittings."""

    seat: bool
    promised: int
    unsettled: bool
    busy: bool


def holds_cell(enrolment: Enrolment, sitting: Sitting) -> bool:
    # A run of one letter may yet be broken by the next text, so it frees nothing until the reader is done.
    undecided = enrolment.left_out is LeftOut.ONE_LETTER and enrolment.status is Status.READING
    return sitting.status is not SittingStatus.ABANDONED and (undecided or not enrolment.left_out)


def claim(enrolment: Enrolment) -> Claim:
    reading = enrolment.status is Status.READING
    counts = not enrolment.control and enrolment.left_out in (LeftOut.NO, LeftOut.ONE_LETTER)
    promised = max(0, enrolment.quota - len(enrolment.sittings)) if reading and counts else 0
    last = enrolment.sittings[-1].status if enrolment.sittings else SittingStatus.ABANDONED
    held = any(holds_cell(enrolment, sitting) for sitting in enrolment.sittings)
    return Claim(
        seat=counts and (held or promised > 0),
        promised=promised,
        unsettled=promised > 0 or last in (SittingStatus.RUNNING, SittingStatus.PENDING),
        busy=reading and (promised > 0 or last is not SittingStatus.ABANDONED),
    )


@dataclass
class Places:
    cells: Counter[Cell] = field(default_factory=Counter)
    measures: Counter[tuple[Cell, Measure]] = field(default_factory=Counter)
    # Sittings that admitted readers have yet to begin, by the languages that they read.
    promised: Counter[tuple[str, ...]] = field(default_factory=Counter)
    seats: int = 0
    unsettled: int = 0
    busy: int = 0

    def count(self, enrolment: Enrolment, times: int = 1) -> None:
        self.count_claim(claim(enrolment), enrolment.languages, times)
        for sitting in enrolment.sittings:
            if holds_cell(enrolment, sitting):
                self.count_cell(sitting.cell, sitting.measure, times)

    def count_claim(self, claimed: Claim, languages: tuple[str, ...], times: int) -> None:
        self.seats += claimed.seat * times
        self.promised[languages] += claimed.promised * times
        self.unsettled += claimed.unsettled * times
        self.busy += claimed.busy * times

    def count_cell(self, cell: Cell, measure: Measure, times: int) -> None:
        self.cells[cell] += times
        self.measures[cell, measure] += times

"""One of Fuji's three measures: its scores, what was decided on them, and its own scale."""

import math
from dataclasses import dataclass

import pandas as pd

from analysis.formatting.names import isolated
from analysis.formatting.numbers import number, percent
from analysis.stats.decision import Decision, Interval
from content.model.study import NO_TEXT

INFORMATIVENESS = "informativeness"


@dataclass(frozen=True)
class Measure:
    name: str
    scores: pd.DataFrame
    decision: Decision

    @property
    def is_rating(self) -> bool:
        return self.name != INFORMATIVENESS

    @property
    def unit(self) -> str:
        return "rating points" if self.is_rating else "percentage points"

    def level(self, share: float | None) -> float:
        """In percent, or on the 1 to 4 scale."""
        return 1 + self.gap(share) if self.is_rating else self.gap(share)

    def gap(self, share: float | None) -> float:
        return or_nan(share) * (3 if self.is_rating else 100)

    def show_level(self, share: float | None) -> str:
        return number(self.level(share), 2) if self.is_rating else percent(or_nan(share), 1)

    def show_gap(self, share: float | None, *, signed: bool = True) -> str:
        return number(self.gap(share), 2 if self.is_rating else 1, signed=signed)

    def show_levels(self, interval: Interval | None, *, rough: bool = False) -> str:
        digits = (2 if self.is_rating else 1) - rough
        return " to ".join(number(self.level(end), digits) for end in interval or ())

    def show_gaps(self, interval: Interval | None, *, signed: bool = True) -> str:
        return " to ".join(self.show_gap(end, signed=signed) for end in interval or ())

    def with_role(self, system: str, name: str) -> str:
        """A system's `name` in a table or figure, marked if it is the reference or the control."""
        if system == NO_TEXT:
            return "no text (control)"
        if system == self.decision.rules.reference and system.casefold() != "reference":
            return f"{isolated(name)} (reference)"
        return name


def or_nan(figure: float | None) -> float:
    return math.nan if figure is None else figure

"""Scores, differences and a race as charts. Each is narrow enough for a phone, and needs no colour."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Protocol

from rich.cells import cell_len

from analysis.findings.measure import Measure
from analysis.formatting.names import has_right_to_left, isolated, shortened
from analysis.stats.decision import PairDifference, RaceHistory, SystemScore
from content.model.race import ROUNDS
from content.model.study import NO_TEXT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, BLUE, RULE, GREY = "#1c2530", "#0b63a8", "#d9dee4", "#5b6570"
_LABEL_WIDTH = 22
_RACER_WIDTH, _INCHES_A_RACER = 18, 0.2


class Chart(Protocol):
    @property
    def height(self) -> float:
        """In inches."""

    @property
    def labels(self) -> Sequence[str]:
        """The users' text in it, for which fonts must be found."""

    def draw(self, axes: "Axes") -> None: ...


@dataclass(frozen=True)
class Point:
    """An estimate. An end of its interval is NaN where there is none.

    A `level`, such as the reference's, is also drawn as a line to compare the others with.
    """

    label: str
    value: float
    low: float
    high: float
    shown: str
    shown_interval: str = ""
    filled: bool = True
    level: bool = False

    @property
    def colour(self) -> str:
        return GREY if self.level else BLUE

    @property
    def marker(self) -> str:
        return "D" if self.level else "o"


@dataclass(frozen=True)
class _Estimates:
    points: Sequence[Point]
    axis: str
    limits: tuple[float, float]

    @property
    def labels(self) -> Sequence[str]:
        return [point.label for point in self.points]


@dataclass(frozen=True)
class Intervals(_Estimates):
    """A row for each estimate. Differences have a `margin`, if only of 0."""

    margin: float | None = None

    @property
    def height(self) -> float:
        # Room for the tallest label, and a gap that keeps it apart from the next.
        tallest = max(len(_lines(label)) for label in self.labels)
        return 0.8 + (0.19 + 0.16 * tallest) * max(len(self.labels), 2)

    def draw(self, axes: "Axes") -> None:
        for row, point in enumerate(self.points):
            axes.plot([point.low, point.high], [row, row], color=point.colour, lw=2, solid_capstyle="butt")
            fill = point.colour if point.filled else "white"
            axes.plot(
                point.value, row, point.marker, color=point.colour, mfc=fill, ms=7, clip_on=False, zorder=3
            )
            if point.level:
                axes.axvline(point.value, color=GREY, ls="--", lw=1.1)
            beside = axes.get_yaxis_transform()
            axes.text(1.04, row, point.shown, transform=beside, va="baseline")
            axes.text(1.04, row + 0.1, point.shown_interval, transform=beside, va="top", size=7.5, c=GREY)
        if self.margin is not None:
            axes.axvline(0, color=INK, lw=0.9)
        if self.margin:
            axes.axvline(-self.margin, color=GREY, ls="--", lw=1.1)
        axes.set_yticks(range(len(self.labels)), ["\n".join(_lines(label)) for label in self.labels])
        axes.set_ylim(len(self.labels) - 0.4, -0.6)
        axes.set(xlim=self.limits, xlabel=self.axis)
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
        axes.grid(axis="x")


@dataclass(frozen=True)
class Steps(_Estimates):
    """Ordered systems from left to right. `clear` holds the left end of each significant step."""

    clear: frozenset[int] = frozenset()
    height: float = 3.0

    def draw(self, axes: "Axes") -> None:
        values = [point.value for point in self.points]
        for place, point in enumerate(self.points):
            axes.plot([place, place], [point.low, point.high], color=point.colour, lw=1.6)
            axes.plot(place, point.value, point.marker, color=point.colour, ms=6, clip_on=False, zorder=3)
            if point.level:
                axes.axhline(point.value, color=GREY, ls="--", lw=1.1)
        for place in range(len(values) - 1):
            style, width = ("-", 2.6) if place in self.clear else (":", 1.2)
            axes.plot([place, place + 1], values[place : place + 2], style, color=INK, lw=width)
        names = [isolated(label) for label in self.labels]
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
        axes.set(xlim=(-0.5, len(names) - 0.5), ylim=self.limits, ylabel=self.axis)
        axes.grid(axis="y")


@dataclass(frozen=True)
class RaceChart:
    """`lanes` has each system's score by round. The names stand to the right, joined to their lines."""

    race: RaceHistory
    lanes: dict[str, dict[int, float]]
    axis: str

    @property
    def height(self) -> float:
        return max(3.2, 0.9 + _INCHES_A_RACER * len(self.lanes))

    @property
    def labels(self) -> Sequence[str]:
        return list(self.lanes)

    def draw(self, axes: "Axes") -> None:
        ends = {system: max(lane.items()) for system, lane in self.lanes.items()}
        for (system, lane), shape in zip(self.lanes.items(), cycle("os^Dv")):
            dropped, won = system in self.race.dropped, system == self.race.winner
            colour = GREY if dropped else BLUE
            layer = 2 if dropped else 3
            width = 2.6 if won else 1.3
            axes.plot(list(lane), list(lane.values()), marker=shape, ms=3.5, c=colour, lw=width, zorder=layer)
            if dropped or won:
                sign, size, fill = ("X", 10, INK) if dropped else ("*", 16, BLUE)
                axes.plot(*ends[system], sign, ms=size, c=fill, mec="white", zorder=4)
        last, _ = max(ends.values())
        axes.margins(y=0.08)
        axes.set(xlim=(0.6, last + 0.4), xticks=range(1, last + 1), ylabel=self.axis)
        axes.set_xlabel(f"Round, of {ROUNDS} planned")
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        axes.grid(axis="y")
        self._name_lanes(axes, ends)

    def _name_lanes(self, axes: "Axes", ends: dict[str, tuple[int, float]]) -> None:
        low, high = axes.set_ylim(axes.get_ylim())
        gap = (high - low) * _INCHES_A_RACER / (self.height - 0.7)
        names, place = _short_names(self.race.competitors, _RACER_WIDTH), low - gap
        for below, (system, (round, score)) in enumerate(sorted(ends.items(), key=lambda end: end[1][1]), 1):
            # Clear of the name below, and with room for those above.
            place = min(max(score, place + gap), high - gap * (len(ends) - below))
            axes.plot([round, axes.get_xlim()[1]], [score, score], ":", c=GREY, lw=0.7, zorder=1)
            axes.annotate(
                isolated(names[system]), (1, score), (1.07, place), xycoords=axes.get_yaxis_transform(),
                va="center", size=9, c=GREY if system in self.race.dropped else INK,
                arrowprops={"arrowstyle": "-", "ls": ":", "color": GREY, "lw": 0.7, "relpos": (0, 0.5)},
            )  # fmt: skip


def scores_chart(measure: Measure, scores: Sequence[SystemScore]) -> Intervals | None:
    if all(score.adjusted is None for score in scores):
        return None
    names = _short_names([score.system for score in scores])
    points = [
        _point(measure, score, measure.with_role(score.system, names[score.system])) for score in scores
    ]
    return Intervals(points, *_axis(measure))


def steps_chart(measure: Measure) -> Steps | None:
    # There is a pair for each step and one for the whole way: as many as ordered systems, which come first.
    steps = measure.decision.steps
    scores = measure.decision.systems[: len(steps)]
    if all(score.adjusted is None for score in scores):
        return None
    names = _short_names(measure.decision.rules.order, _LABEL_WIDTH)
    clear = frozenset(place for place, pair in enumerate(steps[:-1]) if pair.winner)
    return Steps([_point(measure, score, names[score.system]) for score in scores], *_axis(measure), clear)


def differences_chart(measure: Measure, pairs: Sequence[PairDifference]) -> Intervals:
    """Of pairs that were tested."""
    rules = measure.decision.rules
    names, margin = _short_names(rules.systems), measure.gap((rules.margin or 0) / 100)
    points = []
    for pair in pairs:
        gap, low, high = map(measure.gap, (pair.difference, *(pair.interval or (None, None))))
        shown = measure.show_gap(pair.difference), measure.show_gaps(pair.interval)
        label = names[pair.b] if rules.baseline else f"{names[pair.b]}\nagainst {names[pair.a]}"
        points.append(Point(label, gap, low, high, *shown, filled=bool(pair.winner) or pair.is_no_worse))
    low, high = min(-margin, *(point.low for point in points)), max(0, *(point.high for point in points))
    room = 0.06 * (high - low)
    axis = f"{'Against the baseline' if rules.baseline else 'Difference'} ({measure.unit})"
    return Intervals(points, axis, (low - room, high + room), margin)


def race_chart(measure: Measure, race: RaceHistory) -> RaceChart | None:
    lanes: dict[str, dict[int, float]] = {}
    for look, standing in zip(race.looks, race.standings, strict=True):
        for one in standing.systems:
            races = one.system in race.competitors and look.round <= race.dropped.get(one.system, ROUNDS)
            if races and one.adjusted is not None:
                lanes.setdefault(one.system, {})[look.round] = measure.level(one.adjusted)
    return RaceChart(race, lanes, _axis(measure)[0]) if lanes else None


def _axis(measure: Measure) -> tuple[str, tuple[float, float]]:
    if measure.is_rating:
        return f"{measure.name.capitalize()} (1 to 4)", (1, 4)
    return "Correct answers (%)", (0, 100)


def _point(measure: Measure, score: SystemScore, label: str) -> Point:
    value, low, high = map(measure.level, (score.adjusted, *(score.interval or (None, None))))
    shown = measure.show_level(score.adjusted), measure.show_levels(score.interval)
    is_level = score.system in (measure.decision.rules.reference, NO_TEXT)
    return Point(label, value, low, high, *shown, level=is_level)


def _short_names(systems: Iterable[str], width: int = 2 * _LABEL_WIDTH) -> dict[str, str]:
    """Beside a row, a name has two lines. Unicode's isolates keep its words in order if it mixes scripts."""
    return {
        system: f"\u2068{name}\u2069" if has_right_to_left(name) else name
        for system, name in shortened(systems, width).items()
    }


def _lines(label: str) -> list[str]:
    lines = []
    for line in label.split("\n"):
        if cell_len(line) <= _LABEL_WIDTH + 2:
            lines.append(line)
        else:
            # A Japanese character takes the room of two Latin ones.
            lines += textwrap.wrap(line, max(3, _LABEL_WIDTH * len(line) // cell_len(line)))
    return [isolated(line) for line in lines]

"""The chance that a study names the better system, and what it takes to make that chance good."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from analysis.planning.design import Design
from analysis.planning.reader_model import CONTRAST
from analysis.planning.variances import Variances
from analysis.stats.comparison import variance_floor
from analysis.stats.estimator import MIN_DF, Floats
from analysis.stats.rules import ALPHA, race_level
from analysis.stats.significance import critical_value, prior_share
from content.model.race import OPENING_ROUNDS, ROUNDS
from content.model.settings import MIN_SHARED_TEXTS

TARGET_POWER = 0.8
MAX_READERS = 1_000_000
MAX_TEXTS = 100_000

# Equally likely slices of a standard error's own distribution.
_SLICES = (np.arange(200) + 0.5) / 200
# The two tests of a claim about similar texts estimate their errors apart. This order pairs their slices.
_APART = np.arange(200) * 77 % 200
_RACES = 3000
# Sittings a cell, at which a race's figures are worked out. Others are interpolated.
_FILLS = np.geomspace(0.01, 1e7, 150)


@dataclass(frozen=True)
class Planner:
    """Power is for one pair at Holm's strictest step, so other clear differences only add to it."""

    design: Design
    variances: Variances
    target: float = TARGET_POWER

    def power(self, readers: int, difference: float, *, single_look: bool = True) -> float:
        """With `readers` as the planned size; without `single_look`, of the anytime test at that size."""
        design = self.design
        fill, df = design.fill(readers), design.df(readers)
        texts = design.shared_texts * min(fill, 1)
        if df < MIN_DF or (design.over_texts and texts < MIN_SHARED_TEXTS):
            return 0.0
        unit = design.unit_variance(fill)
        # Thinly filled cells get uneven weights, and a reader's ability then cancels less.
        left = 1 - design.unit_variance(1) / fill / unit * (1 - design.reader_effect_left)
        noise = self._noise(np.array(left), difference)
        # Over texts, each counts alike, though some have been read once more than others.
        whole, part = divmod(max(fill, 1), 1)
        by_text = 2 * ((1 - part) / whole + part / (whole + 1)) / max(texts, 1)
        actual, reported, between = self._errors(np.array(fill), unit, by_text, noise, difference)
        answers = np.array([fill * design.texts_with(system) for system in design.pair]) * design.questions
        reported = np.maximum(reported * _spread(df), variance_floor(answers).sum())
        sittings = readers * design.texts_each
        share = None if single_look else prior_share(sittings, sittings)
        # The correction for many pairs is made once: in the test over texts, if there is one.
        strictest = ALPHA / len(design.family)
        threshold = critical_value(ALPHA if design.over_texts else strictest, df, share) * np.sqrt(reported)
        if design.over_texts:
            df = min(texts, design.documents) - 1
            wider = critical_value(strictest, df, share) * np.sqrt(between * _spread(df)[_APART])
            threshold = np.maximum(threshold, wider)
        # A pilot may misjudge the spread, which costs power.
        pilot_df = self.variances.pilot_df
        seen = difference * np.sqrt(_spread(pilot_df))[:, None] if pilot_df else difference
        return float(special.ndtr((seen - threshold) / np.sqrt(actual)).mean())

    def spent(self, readers: int, difference: float) -> float:
        """How many of the planned readers take part, on average."""
        return readers

    def readers_for(self, difference: float, *, single_look: bool = True) -> int | None:
        return self._least(lambda n: self.power(n, difference, single_look=single_look), 1, MAX_READERS)

    def difference_for(self, readers: int) -> float | None:
        """To a tenth of a point."""
        steps = self._least(lambda step: self.power(readers, step / 1000), 1, 1000)
        return None if steps is None else steps / 1000

    def texts_for(self, difference: float, per_cell: float = 1) -> tuple[int, int] | None:
        """The texts and readers for a claim about similar texts, with `per_cell` readers of a translation."""

        def readers(texts: int) -> int:
            design = self.design.with_texts(texts)
            return math.ceil(per_cell * design.cells / design.texts_each)

        def power(texts: int) -> float:
            return replace(self, design=self.design.with_texts(texts)).power(readers(texts), difference)

        texts = self._least(power, MIN_SHARED_TEXTS, MAX_TEXTS)
        return None if texts is None else (texts, readers(texts))

    def _least(self, power: Callable[[int], float], low: int, high: int) -> int | None:
        found = low + bisect_left(range(low, high + 1), self.target, key=power)
        return found if found <= high else None

    def _errors(
        self, fill: Floats, unit: Floats | float, by_text: Floats | float, noise: Floats, difference: float
    ) -> tuple[Floats, Floats, Floats]:
        """The variance of a difference: as it is, as the usual test sees it, and as the test over texts does.

        A sitting's `noise` counts `unit` times in the usual test, and `by_text` times in the other.
        """
        design, systems = self.design, len(self.design.systems)
        interaction = max(self._scale(difference) * self.variances.between_cells(design.questions), 0)
        # The system-by-text effect leaves the estimate as cells fill evenly, but stays in the residuals.
        stays = (1 - 1 / design.texts) * (1 - 1 / systems) / (1 - 1 / (systems * np.maximum(fill, 1)))
        reported = unit * (noise + interaction * stays)
        if not design.over_texts:
            return unit * (noise + interaction * (fill % 1) * (1 - fill % 1) / fill), reported, reported
        texts = design.shared_texts * np.minimum(fill, 1)
        actual = (by_text * noise + 2 * interaction / texts) * design.lopsided
        return actual, reported, actual + by_text * self._ability_kept(difference) * design.lopsided

    def _scale(self, difference: float) -> float:
        """Variances shrink as two scores move towards 0 and 1. On contrast questions, a lead adds as much."""
        if self.design.spread is CONTRAST:
            return 1
        score = self.variances.score
        centre = min(max(score, difference / 2), 1 - difference / 2)
        return max(centre * (1 - centre) - difference**2 / 4, 1e-9) / (score * (1 - score))

    def _noise(self, left: Floats, difference: float) -> Floats:
        """A sitting's own variance, where this share of its reader's ability does not cancel."""
        variances = self.variances
        noise = variances.reader * left + variances.sitting + variances.answer / self.design.questions
        return np.maximum(self._scale(difference) * noise, 1e-12)

    def _ability_kept(self, difference: float) -> float:
        """The readers' variance that cancels in a difference, but stays in the spread between texts.

        The test over texts can take out only as much of a reader's ability as their other texts show.
        """
        variances, design = self.variances, self.design
        rest = variances.within_cell(design.questions) + variances.between_cells(design.questions)
        rest = max(rest - variances.reader, 1e-12)
        unseen = rest / (rest + (design.texts_each - 1) * variances.reader)
        return self._scale(difference) * variances.reader * max(0, unseen - design.reader_effect_left)


@dataclass(frozen=True)
class RacePlanner(Planner):
    """No formula gives a race's power, so a fixed set of races is run with normal errors in place of readers.

    `behind` says how far each other system trails the best, as a multiple of the difference.
    By default they all trail by the difference itself, which is the hardest race to win.
    """

    behind: tuple[float, ...] = ()

    def power(self, readers: int, difference: float, *, single_look: bool = True) -> float:
        if not single_look:
            return super().power(readers, difference, single_look=False)
        return self._run(readers, difference)[0]

    def spent(self, readers: int, difference: float) -> float:
        return readers * self._run(readers, difference)[1] / ROUNDS

    def _run(self, readers: int, difference: float) -> tuple[float, float]:
        """The share of races that the best system wins, and the mean number of rounds."""
        design, (luck, misjudged) = self.design, self._draws
        truth = -difference * np.array([0, *(self.behind or [1] * (design.competitors - 1))])[:, None]
        a_round = readers * design.texts_each * design.share / ROUNDS
        racing = np.ones((design.competitors, _RACES), dtype=bool)
        errors, rounds = np.zeros(racing.shape), np.zeros(_RACES)
        # These are for one system that is still in the race.
        sittings, variance = np.zeros((2, _RACES))
        for round in range(1, ROUNDS + 1):
            served = racing.sum(axis=0)
            rounds += served > 1
            if round <= OPENING_ROUNDS:
                served += len(design.systems) - design.competitors
            added = a_round / served * self._noise(self._left_among(served), difference)
            sittings += a_round / served
            variance += added
            sd, lead = self._test(sittings, variance / sittings, readers, round, difference)
            errors += luck[round - 1] * np.sqrt(added)
            scores = np.where(racing, truth + errors / np.sqrt(variance) * sd * misjudged, -np.inf)
            racing &= scores >= scores.max(axis=0) - lead * misjudged
        return float((racing[0] & (racing.sum(axis=0) == 1)).mean()), float(rounds.mean())

    def _test(
        self, sittings: Floats, noise: Floats, readers: int, round: int, difference: float
    ) -> tuple[Floats, Floats]:
        """For each race: the standard deviation of a system's score, and the lead that drops a system."""
        design, (units, dfs) = self.design, self._grid
        fill = sittings * len(design.systems) / design.cells
        unit = np.interp(fill, _FILLS, units) / fill
        df = np.minimum(np.interp(fill, _FILLS, dfs), readers * round / ROUNDS - 1)
        actual, reported, between = self._errors(fill, unit, unit, noise, difference)
        level, floor = race_level(round), 2 * variance_floor(sittings * design.questions)
        lead = _critical(df, level, MIN_DF) * np.sqrt(np.maximum(reported * self._drawn_spread(df, 0), floor))
        if design.over_texts:
            df = np.minimum(design.shared_texts * np.minimum(fill, 1), design.documents) - 1
            error = np.sqrt(between * self._drawn_spread(df, 1))
            lead = np.maximum(lead, _critical(df, level, MIN_SHARED_TEXTS - 1) * error)
        return np.sqrt(actual / 2), lead

    def _drawn_spread(self, df: Floats, test: int) -> Floats:
        """Each race's own draw from `_spread`, by Wilson and Hilferty's form of chi-squared."""
        ninth = 2 / (9 * np.maximum(df, MIN_DF))
        return np.asarray(np.maximum(1 - ninth + self._draws[0][ROUNDS, test] * np.sqrt(ninth), 1e-3) ** 3)

    def _left_among(self, served: Floats) -> Floats:
        """With fewer systems, a reader meets more of them, and less of their ability is left."""
        design = self.design
        at_best = _ability_left(design.texts_each, np.array(len(design.systems)))
        unevenness = max(0.0, float((design.reader_effect_left - at_best) / max(1 - float(at_best), 1e-9)))
        left = _ability_left(design.texts_each, np.maximum(served, 2))
        return left + (1 - left) * unevenness

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        design = self.design
        units = [design.unit_variance(fill) * fill for fill in _FILLS.tolist()]
        return np.array(units), np.array([design.df(fill / design.fill(1)) for fill in _FILLS.tolist()])

    @cached_property
    def _draws(self) -> tuple[Floats, Floats]:
        """Errors by round, system and race; and for each race, how far a pilot misjudged the spread."""
        rng, df = np.random.default_rng(0), self.variances.pilot_df
        # Each race has its mirror image, which steadies the mean.
        half = rng.normal(size=(ROUNDS + 1, self.design.competitors, _RACES // 2))
        misjudged = np.sqrt(df / rng.chisquare(df, _RACES)) if df else np.ones(_RACES)
        return np.concatenate([half, -half], axis=2), misjudged


def _critical(df: Floats, level: float, fewest_df: int) -> Floats:
    """Interpolated, since each of the races has its own degrees of freedom."""
    steps = np.geomspace(fewest_df, 1000, 40)
    return np.interp(df, steps, critical_value(level, steps, None), left=np.inf)


def _ability_left(texts_each: int, systems: Floats) -> Floats:
    """The part of the readers' variance left in a difference, if each meets the systems evenly."""
    extra = texts_each % systems
    return np.asarray(extra * (systems - extra) / ((systems - 1) * texts_each), dtype=np.float64)


def _spread(df: float) -> Floats:
    """An estimated variance over its mean."""
    return np.asarray(special.chdtri(df, _SLICES) / df, dtype=np.float64)

"""The t tests and intervals, and Holm's correction. Each works on many estimates at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.estimator import Estimates, Floats
from analysis.stats.rules import ALPHA

_UNPLANNED_PRIOR = 10


class PairCheck(NamedTuple):
    """One estimate of each pair's difference.

    With `side`, it is only a bound: from below where that is 1, from above where it is -1, and else none.
    A bound is in doubt on one side alone, so its test is one-sided (Imbens and Manski, 2004).
    """

    found: Estimates
    over_texts: bool = False
    side: Floats | None = None


@dataclass(frozen=True)
class JointTest:
    """A claim must pass every check: the p-value is their largest, and the interval covers all of theirs.

    So the interval at a level leaves out exactly the differences that the p-value rejects at that level.
    `prior_share` is that of the anytime test, and None for the ordinary one.
    """

    checks: Sequence[PairCheck]
    prior_share: float | None = None

    def p_beyond(self, bound: float, direction: Floats | int) -> Floats:
        """Twice the one-sided p-value for a difference above `bound` (direction 1), or below it (-1)."""
        each = []
        for found, _, side in self.checks:
            t = direction * (found.value - bound) / np.sqrt(found.variance)
            p = two_sided_p(t, found.df, self.prior_share)
            p = np.where(t > 0, p, 2 - p)
            each.append(p if side is None else np.where(side == direction, p / 2, 0))
        return np.asarray(np.max(each, axis=0))

    def ends(self, level: float) -> Floats:
        """A row of low ends, and a row of high ends."""
        ends = []
        for found, _, side in self.checks:
            critical = critical_value(level if side is None else 2 * level, found.df, self.prior_share)
            half = critical * np.sqrt(found.variance)
            low, high = found.value - half, found.value + half
            if side is not None:
                low, high = np.where(side > 0, low, np.inf), np.where(side < 0, high, -np.inf)
            ends.append(np.array([low, high]))
        return covering(*ends)


def covering(*ends: Floats) -> Floats:
    return np.array([np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]])


def prior_share(sittings: int, planned_sittings: int | None) -> float:
    """The anytime test is a mixture over effect sizes, and this is its weight against the data's.

    It is tuned to the plan, so the plan must never move.
    """
    prior = planned_sittings / 10 if planned_sittings else _UNPLANNED_PRIOR
    return prior / (prior + sittings)


def two_sided_p(t: Floats, df: Floats, share: float | None) -> Floats:
    """Of the anytime test with this `prior_share`, or else of the ordinary one."""
    if share is None:
        return np.asarray(2 * special.stdtr(df, -np.abs(t)))
    log_p = (df + 1) / 2 * (np.log1p(share * t**2 / df) - np.log1p(t**2 / df)) - np.log(share) / 2
    return np.asarray(np.exp(np.minimum(log_p, 0)))


def critical_value(level: float, df: Floats | float, share: float | None) -> Floats:
    """The t at which `two_sided_p` is `level`; infinite while no t could be enough."""
    if share is None:
        return np.asarray(special.stdtrit(df, 1 - level / 2), dtype=np.float64)
    k = (level**2 * share) ** (1 / (df + 1))
    with np.errstate(divide="ignore"):
        return np.asarray(np.sqrt(df * (1 - k) / np.maximum(k - share, 0)))


def wilson(p: Floats, size: Floats, critical: Floats) -> Floats:
    # In terms of the data's weight, so that an infinite critical value gives 0 to 1.
    weight = size / (size + critical**2)
    centre = weight * p + (1 - weight) / 2
    half = np.sqrt(weight * (1 - weight) * p * (1 - p) + (1 - weight) ** 2 / 4)
    return np.array([np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)])


def holm(p: Floats) -> Floats:
    """NaN stands for a test that was not made, and is no part of the family."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full_like(p, np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def holm_level(adjusted: Floats) -> float:
    """The level at which Holm's steps stopped. Every test that passed is under it, and no other is."""
    return ALPHA / max(1, int(np.count_nonzero(adjusted >= ALPHA)))

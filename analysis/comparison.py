"""Which system is understood better, and how sure that is. docs/method.md gives the reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis import anytime
from analysis.estimator import Codes, Estimates, Floats, Layout, estimate

ALPHA = 0.05
MIN_SHARED_TEXTS = 4


class Interval(NamedTuple):
    """95%, for one figure by itself: Holm's correction applies to p-values and winners only."""

    low: float
    high: float


class Withheld(StrEnum):
    """Why a pair has no test for new texts."""

    NOT_ENOUGH_DATA = "not_enough_data"
    FEW_TEXTS = "few_texts"
    ONE_SYSTEM_EACH = "one_system_each"


@dataclass(frozen=True)
class SystemScore:
    """`score` is the plain mean. `low` and `high` are the ordinary interval of `adjusted`."""

    system: str
    sittings: int
    score: float | None
    adjusted: float | None
    low: float | None
    high: float | None
    anytime_interval: Interval | None


@dataclass(frozen=True)
class PairDifference:
    """`difference` is b minus a. Every p-value but `p` is Holm-adjusted.

    An anytime interval that is still unbounded runs from -1 to 1.
    """

    a: str
    b: str
    difference: float | None
    se: float | None
    df: float | None
    p: float | None
    p_holm: float | None
    p_anytime: float | None
    p_new_texts: float | None
    interval: Interval | None
    anytime_interval: Interval | None
    new_texts_interval: Interval | None
    shared_texts: int
    new_texts_withheld: Withheld | None
    winner: str | None

    @property
    def holds_for_new_texts(self) -> bool:
        return self.p_new_texts is not None and self.p_new_texts < ALPHA


@dataclass(frozen=True)
class Comparison:
    """The ordinary test decided if `single_look`, and otherwise the anytime test."""

    systems: tuple[SystemScore, ...]
    pairs: tuple[PairDifference, ...]
    sittings: int
    participants: int
    texts: int
    single_look: bool


class _Test(NamedTuple):
    p: Floats
    low: Floats
    high: Floats


def compare(
    scores: pd.DataFrame,
    *,
    systems: Sequence[str],
    planned_sittings: int | None,
    single_look: bool,
    pairs: Sequence[tuple[str, str]] | None = None,
) -> Comparison:
    """Compare `systems` on a row per scored sitting: participant, text, system, score, answers.

    `pairs` is the Holm family, by default every pair. Rows of other systems or with no score are ignored.
    """
    if not systems:
        return Comparison((), (), 0, 0, 0, single_look)
    pairs = list(combinations(systems, 2) if pairs is None else pairs)
    layout, y, answers = encode(scores, systems)
    a, b = (np.array([systems.index(pair[side]) for pair in pairs], dtype=np.intp) for side in (0, 1))
    each = np.eye(len(systems))
    contrasts = np.hstack([each, each[:, b] - each[:, a]])
    found = estimate(layout, y, contrasts) if len(y) else Estimates(*np.full((3, contrasts.shape[1]), np.nan))
    levels, gaps = (
        Estimates(found.value[part], found.variance[part], found.df[part])
        for part in (slice(len(systems)), slice(len(systems), None))
    )
    share = anytime.prior_share(len(y), planned_sittings)
    floor = variance_floor(answers)
    gaps = Estimates(gaps.value, np.maximum(gaps.variance, floor[a] + floor[b]), gaps.df)
    return Comparison(
        systems=_system_scores(systems, layout, y, answers, levels, share),
        pairs=_differences(
            pairs, gaps, *_by_text(layout, y, a, b), _kept_one_system(layout), share, single_look
        ),
        sittings=len(y),
        participants=int(layout.participant.max(initial=-1)) + 1,
        texts=int(layout.text.max(initial=-1)) + 1,
        single_look=single_look,
    )


def encode(scores: pd.DataFrame, systems: Sequence[str]) -> tuple[Layout, Floats, Floats]:
    """The layout, the sittings' scores, and each system's number of answers."""
    codes, names = pd.factorize(scores["system"].array, use_na_sentinel=False)
    place = {name: index for index, name in enumerate(systems)}
    system = np.array([place.get(name, -1) for name in names], dtype=np.intp)[codes]
    y = scores["score"].to_numpy(dtype=np.float64)
    usable = (system >= 0) & ~np.isnan(y)
    if not usable.all():
        return encode(scores[usable], systems)
    participant, text = (
        pd.factorize(scores[column].array, use_na_sentinel=False)[0] for column in ("participant", "text")
    )
    answers = np.bincount(system, scores["answers"].to_numpy(dtype=np.float64), len(systems))
    return Layout(participant, text, system, len(systems)), y, answers.astype(np.float64)


def variance_floor(answers: Floats) -> Floats:
    """A score's variance had two answers gone each way: perfect scores in a small sample prove little."""
    return 2 * (answers + 2) / (answers + 4) ** 3


def holm(p: Floats) -> Floats:
    """NaN stands for a test that was not made, and is no part of the family."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full_like(p, np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def _system_scores(
    systems: Sequence[str], layout: Layout, y: Floats, answers: Floats, levels: Estimates, share: float
) -> tuple[SystemScore, ...]:
    sittings = np.bincount(layout.system, minlength=len(systems))
    raw = np.bincount(layout.system, y, len(systems)) / np.where(sittings, sittings, np.nan)
    adjusted = levels.value.clip(0, 1)
    variance = np.maximum(levels.variance, 1e-20)
    # At 0 or 1, p(1-p) would say that the data are worth nothing; one standard error inside, it does not.
    edge = np.minimum(np.sqrt(variance), 0.5)
    inside = np.clip(adjusted, edge, 1 - edge)
    size = np.minimum(answers, inside * (1 - inside) / variance)
    low, high = _wilson(adjusted, size, _t_critical(levels.df))
    running = _intervals(*_wilson(adjusted, size, anytime.critical_value(ALPHA, levels.df, share)))
    figures = map(_optional, (raw, adjusted, low, high))
    return tuple(map(SystemScore, systems, sittings.tolist(), *figures, running))


def _wilson(p: Floats, size: Floats, critical: Floats) -> tuple[Floats, Floats]:
    # In terms of the data's weight, so that an infinite critical value gives 0 to 1.
    weight = size / (size + critical**2)
    centre = weight * p + (1 - weight) / 2
    half = np.sqrt(weight * (1 - weight) * p * (1 - p) + (1 - weight) ** 2 / 4)
    return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)


def _by_text(layout: Layout, y: Floats, a: Codes, b: Codes) -> tuple[Estimates, Codes]:
    """The paired t-test's ingredients, and how many texts each pair shares."""
    counts = layout.per_cell()
    means = layout.per_cell(y) / np.where(counts, counts, np.nan)
    gaps = means[:, b] - means[:, a]
    shared = ~np.isnan(gaps)
    texts = shared.sum(axis=0)
    enough = np.where(texts >= MIN_SHARED_TEXTS, texts, np.nan)
    mean = gaps.sum(axis=0, where=shared) / enough
    variance = ((gaps - mean) ** 2).sum(axis=0, where=shared) / (enough - 1) / enough
    return Estimates(mean, np.maximum(variance, 1e-20), enough - 1), texts


def _kept_one_system(layout: Layout) -> bool:
    """Whether people stayed with a system, so that the same readers tilt every text's difference.

    A few strays do not mend that, and chance alone keeps at most half the sittings with one system.
    """
    sittings = np.bincount(layout.participant)
    read = np.bincount(layout.participant * layout.systems + layout.system)
    of_own = read[layout.participant * layout.systems + layout.system]
    kept = (of_own > 1) & (of_own == sittings[layout.participant])
    return bool(kept.sum() > 0.75 * len(kept))


def _t_critical(df: Floats) -> Floats:
    return np.asarray(special.stdtrit(df, 1 - ALPHA / 2), dtype=np.float64)


def _t_test(found: Estimates) -> _Test:
    se = np.sqrt(found.variance)
    half = se * _t_critical(found.df)
    return _Test(
        2 * special.stdtr(found.df, -np.abs(found.value) / se), found.value - half, found.value + half
    )


def _anytime_test(found: Estimates, share: float) -> _Test:
    se = np.sqrt(found.variance)
    half = se * anytime.critical_value(ALPHA, found.df, share)
    return _Test(anytime.p_value(found.value / se, found.df, share), found.value - half, found.value + half)


def _new_texts_test(gaps: Estimates, deciding: _Test, by_text: Estimates, paired: _Test) -> _Test:
    """Never surer than the test on these texts, and only where both point the same way."""
    p = np.where(gaps.value * by_text.value < 0, 1, np.maximum(paired.p, deciding.p))
    return _Test(p, np.minimum(paired.low, deciding.low), np.maximum(paired.high, deciding.high))


def _differences(
    pairs: Sequence[tuple[str, str]],
    gaps: Estimates,
    by_text: Estimates,
    shared_texts: Codes,
    kept_one_system: bool,
    share: float,
    single_look: bool,
) -> tuple[PairDifference, ...]:
    ordinary, running = _t_test(gaps), _anytime_test(gaps, share)
    if kept_one_system:
        new = _Test(*np.full((3, len(pairs)), np.nan))
    elif single_look:
        new = _new_texts_test(gaps, ordinary, by_text, _t_test(by_text))
    else:
        # Once a system has won on these texts, a plain paired test would get a fresh chance at every look.
        new = _new_texts_test(gaps, running, by_text, _anytime_test(by_text, share))
    p_holm, p_anytime = holm(ordinary.p), holm(running.p)
    deciding = p_holm if single_look else p_anytime
    # The family for new texts can be the smaller one, which must not make its claim the easier.
    p_new = np.maximum(holm(new.p), deciding)
    shared = shared_texts.tolist()
    figures = (gaps.value, np.sqrt(gaps.variance), gaps.df, ordinary.p, p_holm, p_anytime, p_new)
    rows = zip(pairs, gaps.value.tolist(), deciding.tolist(), strict=True)
    return tuple(
        map(
            PairDifference,
            [a for a, _ in pairs],
            [b for _, b in pairs],
            *map(_optional, figures),
            *(_intervals(test.low, test.high) for test in (ordinary, running, new)),
            shared,
            [_withheld(p, texts, kept_one_system) for p, texts in zip(p_new.tolist(), shared, strict=True)],
            [(b if gap > 0 else a) if p < ALPHA else None for (a, b), gap, p in rows],
        )
    )


def _withheld(p: float, shared_texts: int, kept_one_system: bool) -> Withheld | None:
    if shared_texts < MIN_SHARED_TEXTS:
        return Withheld.FEW_TEXTS
    if kept_one_system:
        return Withheld.ONE_SYSTEM_EACH
    return Withheld.NOT_ENOUGH_DATA if math.isnan(p) else None


def _optional(figures: Floats) -> list[float | None]:
    return [None if math.isnan(figure) else figure for figure in figures.tolist()]


def _intervals(low: Floats, high: Floats) -> list[Interval | None]:
    ends = zip(low.clip(-1, 1).tolist(), high.clip(-1, 1).tolist(), strict=True)
    return [None if math.isnan(pair[0]) else Interval(*pair) for pair in ends]

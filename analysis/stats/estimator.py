"""Least squares with text, stage and system effects, and errors clustered by participant.

The errors are CR2 with Satterthwaite degrees of freedom, as R's clubSandwich computes them. The design
matrix is never built. Its orthonormal basis Q has, for each sitting, one entry in its text's column and
a short dense row for the systems and stages, so hundreds of texts cost little more than one.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

MIN_DF = 4
_ZERO = 1e-9
_BATCH_ENTRIES = 1_000_000
# So many participants' blocks fit the processor's cache.
_CACHED_PEOPLE = 1000
# Each thread needs its own working memory.
_THREADS = min(3, os.cpu_count() or 1)
_THREADS_FROM = 20_000


@dataclass(frozen=True)
class Factors:
    """Who read what: an entry per sitting, in codes from 0. Only a system's code may go unused."""

    participant: Codes
    text: Codes
    system: Codes
    systems: int
    stages: Codes

    def per_cell(self, values: Floats | None = None) -> Floats:
        """Counts, or sums of `values`, as texts by systems."""
        size = (int(self.text.max(initial=-1)) + 1) * self.systems
        totals = np.bincount(self.text * self.systems + self.system, values, size)
        return totals.astype(np.float64).reshape(-1, self.systems)


@dataclass(frozen=True)
class Estimates:
    """An entry per contrast, NaN where there is not enough data."""

    value: Floats
    variance: Floats
    df: Floats

    def __getitem__(self, part: slice) -> "Estimates":
        return Estimates(self.value[part], self.variance[part], self.df[part])


class Fit:
    """The model, fitted. Here a cell is one text by one system in one stage, and only those read exist."""

    def __init__(self, factors: Factors, scores: Floats) -> None:
        self.factors = factors
        stages = int(factors.stages.max()) + 1
        self.cell, keys = pd.factorize(
            (factors.text * stages + factors.stages) * factors.systems + factors.system
        )
        text, stage, system = np.unravel_index(keys, (int(factors.text.max()) + 1, stages, factors.systems))
        self.counts = np.bincount(self.cell).astype(np.float64)
        self.per_text = np.bincount(factors.text).astype(np.float64)

        # A column for each system, then for each stage but the first, measured from its text's mean.
        columns = np.hstack([np.eye(factors.systems)[system], np.eye(stages)[stage, 1:]])
        means = np.zeros((len(self.per_text), columns.shape[1]))
        np.add.at(means, text, columns * (self.counts / self.per_text[text])[:, None])
        columns -= means[text]
        strengths, directions = np.linalg.eigh(columns.T @ (self.counts[:, None] * columns))
        informed = strengths > 1e-7
        self.unknown = directions[:, ~informed]
        self.root = directions[:, informed] / np.sqrt(strengths[informed])
        # The systems' and stages' part of Q, a row per cell.
        self.basis = columns @ self.root

        self.sums = np.bincount(self.cell, scores)
        effects = self.basis.T @ self.sums
        fitted = (np.bincount(factors.text, scores) / self.per_text)[text] + self.basis @ effects
        self.residuals: Floats = scores - fitted[self.cell]
        self.residual_df = int(len(scores) - len(self.per_text) - self.root.shape[1])
        stage_effects = np.concatenate([[0], (self.root @ effects)[factors.systems :]])
        # The scores, had every sitting been in one stage.
        self.without_stages: Floats = scores - stage_effects[factors.stages]

    @cached_property
    def distances(self) -> Floats:
        """Each residual as a distance from the text's other readers: a sitting pulls its text's mean."""
        readers = self.per_text[self.factors.text]
        return np.asarray(self.residuals * readers / np.maximum(readers - 1, 1))


def estimate(fit: Fit, contrasts: Floats) -> Estimates:
    """Each column of `contrasts` weights the systems' scores on the mix of texts and stages that was read."""
    factors, sittings = fit.factors, len(fit.cell)
    shares = np.bincount(factors.system, minlength=factors.systems) / sittings
    centred = np.eye(factors.systems) - shares[:, None]
    weights = 1 / sittings + fit.basis @ (fit.root[: factors.systems].T @ centred)
    estimable = np.abs(fit.unknown[: factors.systems].T @ centred @ contrasts).max(axis=0) < 1e-7

    moments = _Moments(_Clusters(fit), weights)
    variance, seen, spread = np.transpose(_on_all_cores(moments.of, list(contrasts.T), sittings))

    df = seen**2 / np.maximum(spread, np.finfo(float).tiny)
    # A weight that no residual reflects belongs to a person on whom the contrast hangs.
    whole = np.einsum("jc,jk,kc->c", contrasts, weights.T @ (fit.counts[:, None] * weights), contrasts)
    # A text or stage with one reader has no residual either, but must not cost every system its score.
    lone = _lone_sittings(fit) * (contrasts.sum(axis=0) / sittings) ** 2
    enough = estimable & (seen + lone > whole * (1 - 1e-7)) & (seen > lone) & (df > MIN_DF - 1e-7)
    variance *= 1 + lone / np.where(enough, seen, 1)
    value = fit.sums @ weights @ contrasts
    return Estimates(*(np.where(enough, figure, np.nan) for figure in (value, variance, df)))


def _lone_sittings(fit: Fit) -> int:
    factors = fit.factors
    shared = fit.per_text[factors.text] > 1
    stage, reader = factors.stages[shared], factors.participant[shared]
    someone = np.zeros(int(factors.stages.max()) + 1, dtype=np.intp)
    someone[stage] = reader
    has_others = np.bincount(stage, reader != someone[stage]) > 0
    return len(shared) - int(np.count_nonzero(has_others[stage]))


class _Clusters:
    """Sittings in order of participant, and participants in order of size.

    People whose only sitting is in the same cell differ in their residual alone, so one stands for `copies`.
    """

    def __init__(self, fit: Fit) -> None:
        participant = fit.factors.participant
        sizes = np.bincount(participant)
        alone = sizes[participant] == 1
        single, shared = np.flatnonzero(alone), np.flatnonzero(~alone)
        _, first, group, copies = np.unique(
            fit.cell[single], return_index=True, return_inverse=True, return_counts=True
        )
        shared = shared[np.argsort((sizes[participant] * len(sizes) + participant)[shared], kind="stable")]
        rows, larger = np.concatenate([single[first], shared]), np.sort(sizes[sizes > 1])
        typical = np.sqrt(np.bincount(group, fit.residuals[single] ** 2) / copies)
        self.sizes = np.concatenate([np.ones_like(first), larger])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.copies = np.concatenate([copies, np.ones(len(larger))])
        self.residuals = np.concatenate([typical, fit.residuals[shared]])
        self.cell = fit.cell[rows]
        self.text = fit.factors.text[rows]
        self.text_basis = fit.per_text[self.text] ** -0.5
        self.system_basis = fit.basis.take(self.cell, 0)

    def corrected(self, weights: Floats) -> Floats:
        """CR2's (I - H)^(-1/2) w, with w by cell, and H each participant's own block of the hat matrix."""

        def correct(rows: Codes) -> Floats:
            text, basis = self.text[rows][..., None], self.system_basis.take(rows, 0)
            hat = basis @ basis.mT + (text == text.mT) * self.text_basis[rows][..., None] ** 2
            return _inverse_root_times(hat, weights.take(self.cell[rows], 0)).reshape(rows.size, -1)

        return np.concatenate(_on_all_cores(correct, list(self._batches()), len(self.cell)))

    def _batches(self) -> Iterator[Codes]:
        """Runs of equally large participants, each as a row of their sittings."""
        for size in np.unique(self.sizes).tolist():
            rows = self.starts[self.sizes == size, None] + np.arange(size)
            step = min(max(1, _BATCH_ENTRIES // size**2), _CACHED_PEOPLE)
            yield from np.split(rows, range(step, len(rows), step))


class _Moments:
    """For a contrast: the CR2 variance, then its mean and half its variance were errors standard normal."""

    def __init__(self, clusters: _Clusters, weights: Floats) -> None:
        self._clusters = clusters
        self._corrected = np.ascontiguousarray(clusters.corrected(weights).T)
        self._errors = np.add.reduceat(self._corrected * clusters.residuals, clusters.starts, axis=1)
        self._shape = people, texts = len(clusters.sizes), int(clusters.text.max()) + 1
        person = np.repeat(np.arange(people), clusters.sizes)
        self._by_person = np.arange(len(person)), np.append(clusters.starts, len(person))
        self._scale = np.sqrt(clusters.copies)[person]
        # A visit is one person's entry for one text.
        visits, self._visit = np.unique(person * texts + clusters.text, return_inverse=True)
        self._person, self._text = np.divmod(visits, texts)
        self._visit_bounds = np.searchsorted(self._person, np.arange(people + 1))
        # Where each reads few of the texts, a table of all participants by all texts would be too large.
        self._pairs = None if len(visits) > 0.08 * people * texts else self._pair_visits(texts)

    def of(self, contrast: Floats) -> Floats:
        # Most systems have no weight in a contrast. On long rows `@` would start threads of its own.
        used, copies = np.flatnonzero(contrast), self._clusters.copies
        a, errors = (
            np.einsum("k,kn", contrast[used], rows[used]) for rows in (self._corrected, self._errors)
        )
        q, overlap = self._projected(a)
        r = np.add.reduceat(a * a, self._clusters.starts) - q
        variance, seen, spread = (np.einsum("g,g", each, copies) for each in (errors**2, r, r * r - q * q))
        return np.array([variance, seen, spread + overlap])

    def _projected(self, a: Floats) -> tuple[Floats, float]:
        """With u = Q'a for each participant: every u'u, and the squared norm of the sum of all uu'."""
        clusters, scaled = self._clusters, a * self._scale
        by_system = sparse.csr_array((scaled, *self._by_person)) @ clusters.system_basis
        visits = np.bincount(self._visit, scaled * clusters.text_basis)
        by_text = sparse.csr_array((visits, self._text, self._visit_bounds), self._shape)
        squares = visits**2
        q = np.bincount(self._person, squares) + np.einsum("gk,gk->g", by_system, by_system)
        if self._pairs is None:
            table = by_text.toarray()
            among_texts = _square(table.T @ table)
        else:
            first, second, texts = self._pairs
            across = np.bincount(texts, visits.take(first) * visits.take(second))
            among_texts = _square(np.bincount(self._text, squares)) + 2 * _square(across)
        overlap = among_texts + 2 * _square(by_text.T @ by_system) + _square(by_system.T @ by_system)
        return q / clusters.copies, overlap

    def _pair_visits(self, texts: int) -> tuple[Codes, Codes, Codes]:
        """Every two visits of one person, and a code for their two texts."""
        place = np.arange(len(self._person))
        later = self._visit_bounds[self._person + 1] - place - 1
        first = np.repeat(place, later)
        second = np.arange(len(first)) + np.repeat(place + 1 + later - np.cumsum(later), later)
        return first, second, pd.factorize(self._text[first] * texts + self._text[second])[0]


def _inverse_root_times(hat: Floats, weights: Floats) -> Floats:
    leverage = float(np.abs(hat).sum(axis=2).max())
    if leverage < 0.2 and len(hat) > 40:
        # With many people of little leverage, the binomial series reaches rounding error sooner.
        total = weights
        for power in range(math.ceil(math.log(1e-13, leverage)), 0, -1):
            total = weights + (1 - 0.5 / power) * (hat @ total)
        return total
    values, vectors = np.linalg.eigh(hat)
    scale = np.where(1 - values > _ZERO, 1 - values, np.inf) ** -0.5
    return np.asarray(vectors @ (scale[..., None] * (vectors.mT @ weights)))


def _square(block: ArrayLike) -> float:
    return float(np.square(block).sum())


def _on_all_cores(work: Callable[[Any], Floats], parts: Sequence[Any], sittings: int) -> list[Floats]:
    """numpy lets other threads run while it works. The parts must not depend on each other."""
    if len(parts) < 2 or sittings < _THREADS_FROM:
        return list(map(work, parts))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, parts))

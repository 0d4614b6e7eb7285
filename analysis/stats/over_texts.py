"""The test over texts: a paired t-test on the documents' differences, with readers' ability taken out."""

import numpy as np
from scipy import sparse

from analysis.stats.estimator import Codes, Estimates, Fit, Floats
from content.model.settings import MIN_SHARED_TEXTS


class ByText:
    """A fit's scores as a table of texts by systems. `document` has a code for each text.

    An able reader lifts the cells that they read, which looks like a system's luck with those texts.
    So the spread between documents is measured without ability. Whatever ability does add to a difference,
    because readers did not see both systems equally often, is then put back.
    """

    def __init__(self, fit: Fit, document: Codes) -> None:
        self._fit, self._factors, self._document = fit, fit.factors, document
        self._members = sparse.csr_array((np.ones(len(document)), (document, np.arange(len(document)))))
        self._counts = self._factors.per_cell()
        ability, self._unexplained, self._reader_variance = self._abilities()
        self._means, self._without_ability = (
            self._factors.per_cell(scores) / np.where(self._counts, self._counts, np.nan)
            for scores in (fit.without_stages, fit.without_stages - ability)
        )

    def differences(self, a: Codes, b: Codes) -> tuple[Estimates, Codes]:
        """Each b minus a, and how many documents the two share."""
        gains = self._means[:, b] - self._means[:, a]
        found, weights, documents = self._mean(self._without_ability[:, b] - self._without_ability[:, a])
        ability = self._reader_variance and self._reader_variance * self._imbalance(weights, a, b)
        value = (weights * np.nan_to_num(gains)).sum(axis=0)
        return Estimates(value, found.variance + ability, found.df), documents

    def spread_of_systems(self) -> Estimates:
        """How far each system is from the average system, whose score on a text is that text's ease."""
        table = self._without_ability
        read = np.count_nonzero(self._counts, axis=1)
        return self._mean(table - (np.nansum(table, axis=1) / np.where(read > 1, read, np.nan))[:, None])[0]

    def _mean(self, table: Floats) -> tuple[Estimates, Floats, Codes]:
        """Of each column, with every document counting once: the mean, the texts' weights, the documents."""
        known = ~np.isnan(table)
        texts = self._members @ known.astype(np.float64)
        documents = np.count_nonzero(texts, axis=0)
        enough = np.where(documents >= MIN_SHARED_TEXTS, documents, np.nan)
        weights = known / np.maximum(texts[self._document], 1) / enough
        mean = (weights * np.nan_to_num(table)).sum(axis=0)
        errors = self._members @ (weights * np.nan_to_num(table - mean))
        return (
            Estimates(mean, (errors**2).sum(axis=0) * enough / (enough - 1), enough - 1),
            weights,
            documents,
        )

    def _abilities(self) -> tuple[Floats, Floats, float]:
        """For each sitting, its reader's ability as their other documents show it, and the share not shown.

        The third figure is the variance of ability.
        """
        reader, residuals = self._factors.participant, self._fit.distances
        documents = self._document[self._factors.text]
        visit = np.unique(reader * len(self._document) + documents, return_inverse=True)[1]
        others, total = (
            np.bincount(reader, values)[reader] - np.bincount(visit, values)[visit]
            for values in (self._fit.per_text[self._factors.text] > 1, residuals)
        )
        variance = max(0.0, float(residuals @ total / max(others.sum(), 1)))
        noise = max(float(np.mean(residuals**2)) - variance, 1e-9)
        weight = variance / (others * variance + noise)
        return weight * total, 1 - weight * others, variance

    def _imbalance(self, weights: Floats, a: Codes, b: Codes) -> Floats:
        """Each reader's net weight in a difference, squared and summed, less what the spread still holds."""
        factors, counts = self._factors, self._counts.ravel()
        cell = factors.text * factors.systems + factors.system
        text, pair = np.nonzero(weights > 0)
        cells = np.concatenate([text * factors.systems + side[pair] for side in (b, a)])
        signed = np.concatenate([weights[text, pair], -weights[text, pair]]) / counts[cells]
        by_cell = sparse.csr_array((signed, (cells, np.tile(pair, 2))), (len(counts), len(a)))
        shape = (int(factors.participant.max()) + 1, len(counts))
        by_reader = sparse.csr_array((np.ones(len(cell)), (factors.participant, cell)), shape) @ by_cell
        net = np.bincount(by_reader.indices, by_reader.data**2, len(a))
        held = np.bincount(
            np.tile(pair, 2), signed**2 * factors.per_cell(self._unexplained).ravel()[cells], len(a)
        )
        return np.asarray(np.maximum(net - held, 0))

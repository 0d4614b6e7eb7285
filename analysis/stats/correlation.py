"""Pearson's correlation with a 95% interval: over systems, and between translations of one text."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.estimator import Codes, Floats
from analysis.stats.rules import ALPHA
from analysis.stats.significance import critical_value

# With fewer systems or texts, the interval covers nearly everything.
FEWEST = 5
_ALMOST_ONE = 1 - 1e-9
_NO_VARIANCE = 1e-18


class Correlation(NamedTuple):
    r: float
    low: float
    high: float


def pearson(x: Floats, y: Floats) -> Correlation | None:
    """With Fisher's interval. None if there are too few points, or one side does not vary."""
    if len(x) < FEWEST:
        return None
    z = float(_fisher_z(_products(x, y, np.zeros(len(x), dtype=np.intp)))[0])
    return _around(z, float(special.ndtri(1 - ALPHA / 2)) / math.sqrt(len(x) - 3))


def within_texts(x: Floats, y: Floats, texts: Codes) -> Correlation | None:
    """After each text's means are taken off. `texts` count from 0, and each has two points or more.

    One text's points are not independent, so the interval is a jackknife over texts.
    """
    count = int(texts.max(initial=-1)) + 1
    if count < FEWEST:
        return None
    each = _products(x, y, texts)
    total = each.sum(axis=1, keepdims=True)
    jackknife = float(np.var(_fisher_z(total - each))) * (count - 1)
    # A few texts can agree by luck, and must not seem surer than independent points would be.
    variance = np.maximum(jackknife, 1 / (len(x) - count - 2))
    half = critical_value(ALPHA, count - 1, None) * np.sqrt(variance)
    return _around(float(_fisher_z(total)[0]), float(half))


def _products(x: Floats, y: Floats, groups: Codes) -> Floats:
    """Each group's sums of xy, xx and yy about its own means, in three rows."""
    sizes = np.bincount(groups)
    dx, dy = (values - (np.bincount(groups, values) / sizes)[groups] for values in (x, y))
    return np.array([np.bincount(groups, product) for product in (dx * dy, dx * dx, dy * dy)])


def _fisher_z(sums: Floats) -> Floats:
    xy, xx, yy = sums
    scale = np.sqrt(np.where(np.minimum(xx, yy) > _NO_VARIANCE, xx * yy, np.nan))
    return np.asarray(np.arctanh(np.clip(xy / scale, -_ALMOST_ONE, _ALMOST_ONE)), dtype=np.float64)


def _around(z: float, half: float) -> Correlation | None:
    if math.isnan(z + half):
        return None
    return Correlation(math.tanh(z), math.tanh(z - half), math.tanh(z + half))

"""Readers who leave. A bad translation can drive its weakest readers away, and then looks good."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.stats.estimator import Codes, Estimates, Factors, Floats

# Sittings that ended with no score, by stage and system.
Lost = Mapping[tuple[Hashable, str], float]


class Loss(NamedTuple):
    """Of a system's sittings that are over, how many gave no score: abandoned, left out or erased."""

    lost: int
    ended: int

    @property
    def share(self) -> float:
        return self.lost / self.ended if self.ended else 0.0


class Losses:
    """Sittings with and without a score, as stages by systems."""

    def __init__(
        self, factors: Factors, stages: Sequence[Hashable], systems: Sequence[str], lost: Lost
    ) -> None:
        """`stages` names the factors' stages. In a further one of `lost`, nobody was scored."""
        stages = list(dict.fromkeys([*stages, *(stage for stage, _ in lost)]))
        shape = (len(stages), len(systems))
        kept = np.bincount(factors.stages * len(systems) + factors.system, minlength=math.prod(shape))
        self.kept = kept.reshape(shape)
        self.lost = np.reshape(
            [lost.get((stage, system), 0) for stage in stages for system in systems], shape
        )

    def of(self, systems: Codes, stages: NDArray[np.bool_] | bool = True) -> list[Loss]:
        """`stages` has a column for each of `systems`."""
        kept, lost = (
            (counts[:, systems] * stages).sum(axis=0).round().astype(int) for counts in (self.kept, self.lost)
        )
        return list(map(Loss, lost.tolist(), (kept + lost).tolist()))

    def shared_stages(self, a: Codes, b: Codes) -> NDArray[np.bool_]:
        return np.asarray(self.kept[:, a] * self.kept[:, b] > 0)


class Trimming:
    """For each pair: the system that lost the smaller share gives up its lowest sittings (Lee, 2009).

    `side` is 1 where b lost more, so that trimming lowers b minus a; -1 where a did; else 0.
    `share` is that of the other's scored sittings which go, and `rise` is what its score gains.
    """

    def __init__(self, losses: Losses, factors: Factors, residuals: Floats, a: Codes, b: Codes) -> None:
        # Within the stages that a pair shares, if any, since some crowds leave more readily than others.
        stages = losses.shared_stages(a, b)
        stages |= ~stages.any(axis=0)
        self.losses = list(zip(losses.of(a, stages), losses.of(b, stages), strict=True))

        @cache
        def ranked(system: int, within: tuple[bool, ...]) -> Floats:
            return np.sort(residuals[(factors.system == system) & np.array(within)[factors.stages]])

        figures = np.zeros((4, len(a)))
        for pair, (first, second) in enumerate(self.losses):
            if first.share != second.share and first.lost < first.ended and second.lost < second.ended:
                side, system = (1, a[pair]) if second.share > first.share else (-1, b[pair])
                fewer, more = (first, second)[::side]
                figures[:, pair] = side, *_trimmed(ranked(system, tuple(stages[:, pair])), more, fewer)
        self.side, self.share, self.rise, self._rise_variance = figures

    def applied_to(self, found: Estimates) -> Estimates:
        # One of the two systems is left with fewer sittings.
        variance = found.variance * (1 + self.share / (1 - self.share) / 2) + self._rise_variance
        return Estimates(found.value - self.side * self.rise, variance, found.df)


def _trimmed(ranked: Floats, more: Loss, fewer: Loss) -> tuple[float, float, float]:
    """The share that goes, the rise of the mean, and the variance that comes from not knowing the share."""
    stays = (1 - more.share) / (1 - fewer.share)
    whole, part = divmod((1 - stays) * len(ranked), 1)
    edge = ranked[int(whole)]
    mean = (ranked[int(whole) :].sum() - part * edge) / (stays * len(ranked))
    relative_variance = sum(loss.share / (loss.ended - loss.lost) for loss in (more, fewer))
    return 1 - stays, mean - ranked.mean(), (mean - edge) ** 2 * relative_variance

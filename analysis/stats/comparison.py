"""The evidence in a table of scores: each system's level, and each estimate of each pair's difference."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.decision import Reason
from analysis.stats.estimator import Codes, Estimates, Factors, Fit, Floats, estimate
from analysis.stats.loss import Losses, Lost, Trimming
from analysis.stats.over_texts import ByText
from analysis.stats.rules import MIN_DOCUMENTS, Pair, Rules
from analysis.stats.significance import PairCheck, prior_share
from content.model.settings import MIN_SHARED_TEXTS


class Evidence:
    """Rows of other systems, or with no score, are ignored. `levels` and `spread` have an entry per system.

    `checks` are the plain estimates on these texts and over texts, then the same trimmed if readers were
    lost. `lenient_checks` repeat them with unreviewed answers counted as right.
    """

    def __init__(self, scores: pd.DataFrame, rules: Rules, pairs: Sequence[Pair], lost: Lost | None) -> None:
        systems = rules.systems
        usable = scores["system"].isin(systems).to_numpy() & ~np.isnan(scores["score"].to_numpy(np.float64))
        scores = scores if usable.all() else scores[usable]
        factors, stages = encode(scores, systems)
        y, answers = (scores[column].to_numpy(np.float64) for column in ("score", "answers"))
        a, b = (np.array([systems.index(pair[side]) for pair in pairs], dtype=np.intp) for side in (0, 1))
        self.pairs = pairs
        self.factors = factors
        self.scores = y
        self._a = a
        self._b = b
        self.answers = np.bincount(factors.system, answers, len(systems)).astype(np.float64)
        self.prior_share = prior_share(len(y), rules.planned_sittings)
        self.losses = Losses(factors, stages, systems, lost or {})
        self._kept_one_system = _kept_one_system(factors)
        self._document, self.documents = _documents(scores, factors)
        read = factors.per_cell() > 0
        self.shared_texts = (read[:, a] & read[:, b]).sum(axis=0)
        self.shared_stages = self.losses.shared_stages(a, b).sum(axis=0)

        self.checks, self.levels, self.spread, self.trimming, self._shared_documents = self._estimated(y)
        self.differences = self.checks[0].found
        self.direction = np.where(self.differences.value < 0, -1.0, 1.0)
        lenient = scores["lenient"].to_numpy(np.float64) if "lenient" in scores else y
        self.lenient_checks = [] if np.array_equal(lenient, y) else self._estimated(lenient)[0]

    def _estimated(self, y: Floats) -> tuple[list[PairCheck], Estimates, Estimates, Trimming, Codes]:
        factors, a, b = self.factors, self._a, self._b
        if not len(y):
            levels, unknown = (Estimates(*np.full((3, size), np.nan)) for size in (factors.systems, len(a)))
            checks = [PairCheck(unknown), PairCheck(unknown, over_texts=True)]
            return checks, levels, levels, Trimming(self.losses, factors, y, a, b), np.zeros_like(a)
        fit, each = Fit(factors, y), np.eye(factors.systems)
        found = estimate(fit, np.hstack([each, each[:, b] - each[:, a]]))
        by_text = ByText(fit, self._document)
        over_texts, shared = by_text.differences(a, b)
        if self._kept_one_system:
            over_texts = replace(over_texts, value=np.full(len(a), np.nan))
        floor = variance_floor(self.answers[a]) + variance_floor(self.answers[b])
        checks = [
            PairCheck(replace(one, variance=np.maximum(one.variance, floor)), is_over_texts)
            for one, is_over_texts in ((found[len(each) :], False), (over_texts, True))
        ]
        trimming = Trimming(self.losses, factors, fit.distances, a, b)
        if trimming.side.any():
            checks += [
                PairCheck(trimming.applied_to(one.found), one.over_texts, trimming.side) for one in checks
            ]
        return checks, found[: len(each)], by_text.spread_of_systems(), trimming, shared

    def why_no_text_test(self, pair: int) -> Reason | None:
        if self._shared_documents[pair] < MIN_SHARED_TEXTS:
            return Reason.FEW_TEXTS
        if self._kept_one_system:
            return Reason.ONE_SYSTEM_EACH
        return Reason.NOT_ENOUGH_DATA if np.isnan(self.differences.value[pair]) else None


def encode(scores: pd.DataFrame, systems: Sequence[str]) -> tuple[Factors, list[Hashable]]:
    """The factors, and the stages' names."""
    codes, names = pd.factorize(scores["system"].array, use_na_sentinel=False)
    system = np.array([systems.index(name) for name in names], dtype=np.intp)[codes]
    participant, text = (
        pd.factorize(scores[column].array, use_na_sentinel=False)[0] for column in ("participant", "text")
    )
    stage, stages = np.zeros_like(system), list[Hashable]([""])
    if "stage" in scores:
        stage, named = pd.factorize(scores["stage"].array, use_na_sentinel=False)
        stages = list(named)
    return Factors(participant, text, system, len(systems), stage), stages


def _documents(scores: pd.DataFrame, factors: Factors) -> tuple[Codes, int]:
    """For each text, the code of what counts as one text in the test over texts; and how many documents."""
    own = np.arange(int(factors.text.max(initial=-1)) + 1)
    if "document" not in scores:
        return own, len(own)
    document = np.zeros_like(own)
    document[factors.text], names = pd.factorize(scores["document"].array, use_na_sentinel=False)
    return (document if len(names) >= MIN_DOCUMENTS else own), len(names)


def variance_floor(answers: Floats) -> Floats:
    """The variance with two misses and two hits added: perfect scores in a small sample prove little."""
    return 2 * (answers + 2) / (answers + 4) ** 3


def _kept_one_system(factors: Factors) -> bool:
    """Whether people stayed with a system, so that the same readers tilt every text's difference.

    A few strays do not mend that, and chance alone keeps at most half the sittings with one system.
    """
    sittings = np.bincount(factors.participant)
    read = np.bincount(factors.participant * factors.systems + factors.system)
    of_own = read[factors.participant * factors.systems + factors.system]
    kept = (of_own > 1) & (of_own == sittings[factors.participant])
    return bool(kept.sum() > 0.75 * len(kept))

"""Pairs that are tested together: their p-values, intervals and winners, and the reasons for none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.stats.comparison import Evidence
from analysis.stats.decision import Interval, NoWorse, PairDifference, RaceHistory, Reason, Trimmed
from analysis.stats.estimator import Floats
from analysis.stats.rules import ALPHA, FINAL_LEVEL, Pair, Rules
from analysis.stats.significance import JointTest, PairCheck, covering, holm, holm_level
from content.model.settings import Claim, Goal


@dataclass(frozen=True)
class Family:
    """Pairs that are tested together. Each array has an entry for each pair.

    A claim must pass `every` check that bears on it. The correction for many pairs is made once, in the
    `main` test: that over texts for a claim about similar texts, and else that on the study's own.
    `only` takes the place of the evidence's checks.
    """

    evidence: Evidence
    rules: Rules
    race: RaceHistory | None = None
    only: Sequence[PairCheck] = ()

    def _test(self, *over_texts: bool) -> JointTest:
        checks = self.only or [*self.evidence.checks, *self.evidence.lenient_checks]
        share = self.evidence.prior_share if self.rules.anytime else None
        return JointTest([check for check in checks if check.over_texts in over_texts], share)

    @cached_property
    def main(self) -> JointTest:
        return self._test(self.rules.claim is Claim.SIMILAR_TEXTS)

    @cached_property
    def every(self) -> JointTest:
        return self._test(False, self.rules.claim is Claim.SIMILAR_TEXTS)

    @cached_property
    def p_alone(self) -> Floats:
        return np.minimum(1, self.every.p_beyond(0, self.evidence.direction))

    @cached_property
    def _p_holm(self) -> Floats:
        p = self.main.p_beyond(0, self.evidence.direction)
        return holm(np.where(np.isnan(self.p_alone), np.nan, p))

    @property
    def _race_decides(self) -> bool:
        return self.race is not None and self.race.decides

    @property
    def _level_alone(self) -> float:
        return FINAL_LEVEL if self._race_decides else ALPHA

    def leads(self, clear: NDArray[np.bool_]) -> list[Pair]:
        """The system ahead and the one behind, for each pair that is `clear`."""
        rows = zip(self.evidence.pairs, self.evidence.direction, clear, strict=True)
        return [(b, a) if direction > 0 else (a, b) for (a, b), direction, is_clear in rows if is_clear]

    @cached_property
    def best(self) -> str | None:
        """It must beat each rival, so none of its tests needs a correction (Hung and Fithian, 2019)."""
        if self.rules.goal is not Goal.BEST:
            return None
        if self.race and self._race_decides:
            return self.race.winner
        rivals = self.race.contenders if self.race and not self.race.replanned else self.rules.competitors
        return beats_all(self.leads(self.p_alone < ALPHA), rivals)

    @cached_property
    def _of_the_best(self) -> NDArray[np.bool_]:
        pairs = self.evidence.pairs
        return np.array(
            [self.best in pair and self.rules.reference not in pair for pair in pairs], dtype=bool
        )

    @cached_property
    def p(self) -> Floats:
        alone = np.minimum(1, self.p_alone * ALPHA / self._level_alone)
        return np.where(self._of_the_best, alone, np.maximum(self._p_holm, alone))

    @cached_property
    def ends(self) -> Floats:
        alone = self.every.ends(self._level_alone)
        return np.where(self._of_the_best, alone, covering(alone, self.main.ends(holm_level(self._p_holm))))

    @cached_property
    def _margin_test(self) -> tuple[Floats, Floats]:
        """The doubled p-value for a difference above minus the margin, and the low end that goes with it."""
        bound = -(self.rules.margin or 0) / 100
        alone = self.every.p_beyond(bound, 1)
        adjusted = 2 * holm(np.where(np.isnan(alone), np.nan, self.main.p_beyond(bound, 1)) / 2)
        low = covering(self.every.ends(ALPHA), self.main.ends(holm_level(adjusted)))[0]
        # A system that is better is also no worse.
        p = np.minimum(np.maximum(adjusted, alone), np.where(self.evidence.direction > 0, self.p, 2))
        return p, low

    def _ends_with_margin(self, margin: float) -> Floats:
        """The two tests may stop at different levels. The low end is one that agrees with both."""
        (low, high), (p, own) = self.ends, self._margin_test
        return np.array([np.where((low > -margin) == (p < ALPHA), low, np.minimum(own, 0)), high])

    def _under(self, **changes: Any) -> "Family":
        """The same pairs under another test, by Holm's correction alone."""
        rules = replace(self.rules, goal=Goal.RANKING, **changes)
        return self if rules == self.rules else Family(self.evidence, rules)

    @cached_property
    def _easier(self) -> tuple["Family", "Family", "Family"]:
        """Without the check on wording; without that on lost readers too; and on these texts alone."""
        checks = self.evidence.checks
        reviewed = replace(self, only=checks) if self.evidence.lenient_checks else self
        plain = replace(self, only=checks[:2]) if checks[2:] else reviewed
        return reviewed, plain, replace(plain, rules=replace(self.rules, claim=Claim.THESE_TEXTS))

    def _reason(self, index: int, *, at_margin: bool = False) -> Reason | None:
        """The first thing without which the claim would have been made."""
        passes = [
            (one._margin_test[0] if at_margin else one.p)[index] < ALPHA for one in (self, *self._easier)
        ]
        if passes[0]:
            return None
        if math.isnan(self.evidence.differences.value[index]):
            return Reason.NOT_ENOUGH_DATA
        if math.isnan(self.p[index]):
            return self.evidence.why_no_text_test(index)
        if passes[1]:
            return Reason.UNREVIEWED
        side = 1 if at_margin else self.evidence.direction[index]
        if passes[2] and self.evidence.trimming.side[index] == side:
            return Reason.LOST_READERS
        return Reason.OTHER_TEXTS if passes[3] and not passes[2] else Reason.CHANCE

    def _trimmed(self, plain_p: Floats) -> list[Trimmed | None]:
        """Only where the leader lost more readers, and has a lead to lose."""
        evidence, trimming = self.evidence, self.evidence.trimming
        found: list[Trimmed | None] = [None] * len(plain_p)
        for index in np.flatnonzero((trimming.side == evidence.direction) & (plain_p < ALPHA)):
            check, untrimmed = evidence.checks[2], optional(self._easier[1].p)[index]
            other, leader = trimming.losses[index][:: int(evidence.direction[index])]
            sittings = round(float(trimming.share[index]) * (other.ended - other.lost), 2)
            p = float(JointTest([check]).p_beyond(0, evidence.direction)[index])
            found[index] = Trimmed(leader, other, sittings, float(check.found.value[index]), p, untrimmed)
        return found

    def _no_worse(self, index: int) -> NoWorse | None:
        if not self.rules.margin or math.isnan(p := float(self._margin_test[0][index])):
            return None
        return NoWorse(p / 2, self._reason(index, at_margin=True))

    def pairs(self) -> tuple[PairDifference, ...]:
        evidence, margin, found = self.evidence, self.rules.margin, self.evidence.differences
        ends = self._ends_with_margin(margin / 100) if margin else self.ends
        p_new, new_ends = self.p, ends
        if self.rules.claim is Claim.THESE_TEXTS:
            # A lead can hold for new texts only if it holds for these.
            new = self._under(claim=Claim.SIMILAR_TEXTS)
            p_new, new_ends = np.maximum(new.p, self.p), covering(new.ends, self.ends)
        plain, indices = JointTest(evidence.checks[:1]), range(len(evidence.pairs))
        plain_p = plain.p_beyond(0, evidence.direction)
        columns: dict[str, Sequence[Any]] = {
            "difference": optional(found.value),
            "p_deciding": optional(self.p),
            "interval": intervals(ends),
            "reason": list(map(self._reason, indices)),
            "se": optional(np.sqrt(found.variance)),
            "df": optional(found.df),
            "p": optional(plain_p),
            "p_holm": optional(self._under(claim=Claim.THESE_TEXTS, anytime=False).p),
            "p_anytime": optional(self._under(claim=Claim.THESE_TEXTS, anytime=True).p),
            "p_new_texts": optional(p_new),
            "ordinary_interval": intervals(plain.ends(ALPHA)),
            "anytime_interval": intervals(JointTest(plain.checks, evidence.prior_share).ends(ALPHA)),
            "new_texts_interval": intervals(new_ends),
            "new_texts_withheld": list(map(evidence.why_no_text_test, indices)),
            "shared_texts": evidence.shared_texts.tolist(),
            "shared_stages": evidence.shared_stages.tolist(),
            "trimmed": self._trimmed(plain_p),
            "no_worse": list(map(self._no_worse, indices)),
            "corrected": (~self._of_the_best).tolist(),
        }
        pairs = [
            PairDifference(a, b, **{name: column[index] for name, column in columns.items()})
            for index, (a, b) in enumerate(evidence.pairs)
        ]
        return self._within_the_race(pairs)

    def _within_the_race(self, pairs: list[PairDifference]) -> tuple[PairDifference, ...]:
        """Where a correction took a race's win away, the pairs must not name a best system in its place."""
        rivals = [pair for pair in pairs if pair.winner and not pair.involves(self.rules.reference)]
        leader = beats_all([(pair.ahead, pair.behind) for pair in rivals], self.rules.competitors)
        if not self._race_decides or self.best or not leader:
            return tuple(pairs)
        weakest = max(
            (pair for pair in rivals if pair.winner == leader), key=lambda pair: pair.p_deciding or 0
        )
        untested: dict[str, Any] = dict.fromkeys(
            ("p_deciding", "interval", "p_new_texts", "new_texts_interval")
        )
        withheld = replace(
            weakest, reason=Reason.RACE_RULES, new_texts_withheld=Reason.RACE_RULES, **untested
        )
        return tuple(withheld if pair is weakest else pair for pair in pairs)


def beats_all(leads: Sequence[Pair], among: Sequence[str]) -> str | None:
    leaders = [leader for leader, other in leads if leader in among and other in among]
    return next((system for system in leaders if leaders.count(system) == len(among) - 1), None)


def optional(figures: Floats) -> list[float | None]:
    return [None if math.isnan(figure) else figure for figure in figures.tolist()]


def intervals(ends: Floats) -> list[Interval | None]:
    return [None if math.isnan(low) else Interval(low, high) for low, high in ends.clip(-1, 1).T.tolist()]

"""From a table of scores to a decision. Reports, digests, a race's looks and the calibration all come here.

docs/method.md gives the reasons.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.stats.comparison import Evidence
from analysis.stats.decision import Decision, RaceHistory, SystemScore
from analysis.stats.estimator import Estimates, Floats
from analysis.stats.family import Family, beats_all, intervals, optional
from analysis.stats.loss import Lost
from analysis.stats.rules import ALPHA, Rules, race_level
from analysis.stats.significance import covering, critical_value, wilson
from content.model.race import ROUNDS, Look
from content.model.settings import Claim


def decide(
    scores: pd.DataFrame, rules: Rules, lost: Lost | None = None, race: RaceHistory | None = None
) -> Decision:
    """`scores` has a row per scored sitting: participant, text, system, score and its number of answers.

    It may also have stage, document, and lenient: the score if unreviewed answers counted as right.
    `lost` counts the sittings that ended with no score, by stage and system.
    """
    if not rules.systems:
        return Decision(rules)
    family = Family(Evidence(scores, rules, rules.all_pairs, lost), rules, race)
    steps = Family(Evidence(scores, rules, rules.steps, lost), rules).pairs() if rules.steps else ()
    found = _scored(family.evidence, rules)
    return replace(found, all_pairs=family.pairs(), steps=steps, best=family.best, race=race)


def score(scores: pd.DataFrame, rules: Rules) -> Decision:
    """The systems' scores alone, with no pair tested."""
    return _scored(Evidence(scores, rules, (), None), rules) if rules.systems else Decision(rules)


def look(
    scores: pd.DataFrame, rules: Rules, earlier: Sequence[Look], round: int, lost: Lost | None = None
) -> Look:
    """A race's look at all the scores so far. Dropped systems still show how hard the texts are."""
    racing = _racing(rules, earlier)
    return _look(Evidence(scores, rules, list(combinations(racing, 2)), lost), rules, racing, round)


def replay(race: RaceHistory, seen: Iterable[tuple[pd.DataFrame, Lost]], rules: Rules) -> RaceHistory:
    """Takes the race's looks again. `seen` has the scores and losses that each of them saw.

    A reader who later fails a check, or is erased, moves a p-value a little. That must not undo a drop.
    So on data that no researcher changed, a drop stands if it passes the final look's test.
    """
    again, standings = list[Look](), []
    for taken, (scores, lost) in zip(race.looks, seen, strict=True):
        racing = _racing(rules, again)
        evidence = Evidence(scores, rules, list(combinations(racing, 2)), lost)
        standings.append(_scored(evidence, rules))
        if again and again[-1].winner:
            continue
        out = [system for system, round in race.dropped.items() if round <= taken.round]
        again.append(_look(evidence, rules, racing, taken.round, None if race.corrected else out))
    return replace(race, again=tuple(again), standings=tuple(standings))


def _racing(rules: Rules, looks: Sequence[Look]) -> list[str]:
    return [system for system in rules.competitors if all(system not in look.dropped for look in looks)]


def _look(
    evidence: Evidence, rules: Rules, racing: list[str], round: int, out: list[str] | None = None
) -> Look:
    """With `out`, it only confirms that those had to go."""
    family = Family(evidence, replace(rules, anytime=False))
    leads = family.leads(family.p_alone < race_level(round if out is None else ROUNDS))
    if round >= ROUNDS:
        return Look(round, winner=beats_all(leads, racing))
    behind = {loser for _, loser in leads if out is None or loser in out}
    left = [system for system in racing if system not in behind]
    dropped = tuple(system for system in racing if system in behind)
    return Look(round, dropped, left[0] if len(left) == 1 else None)


def _scored(evidence: Evidence, rules: Rules) -> Decision:
    factors, levels, systems = evidence.factors, evidence.levels, rules.systems
    sittings = np.bincount(factors.system, minlength=len(systems))
    raw = np.bincount(factors.system, evidence.scores, len(systems)) / np.where(sittings, sittings, np.nan)
    adjusted = levels.value.clip(0, 1)

    def ends(found: Estimates, prior_share: float | None) -> Floats:
        variance = np.maximum(found.variance, 1e-20)
        # At 0 or 1, p(1-p) would say that the data are worth nothing; one standard error inside, it does not.
        edge = np.minimum(np.sqrt(variance), 0.5)
        inside = np.clip(adjusted, edge, 1 - edge)
        size = np.minimum(evidence.answers, inside * (1 - inside) / variance)
        return wilson(adjusted, size, critical_value(ALPHA, found.df, prior_share))

    ordinary, running = ends(levels, None), ends(levels, evidence.prior_share)
    deciding = running if rules.anytime else ordinary
    if rules.claim is Claim.SIMILAR_TEXTS:
        wider = ends(evidence.spread, evidence.prior_share if rules.anytime else None)
        deciding = covering(deciding, np.where(np.isnan(wider), deciding, wider))
    figures = map(optional, (raw, adjusted, *ordinary))
    losses = evidence.losses.of(np.arange(len(systems)))
    columns = (systems, sittings.tolist(), *figures, intervals(running), intervals(deciding), losses)
    return Decision(
        rules,
        tuple(map(SystemScore, *columns)),
        sittings=len(evidence.scores),
        participants=int(factors.participant.max(initial=-1)) + 1,
        texts=int(factors.text.max(initial=-1)) + 1,
        documents=evidence.documents,
        stages=int(factors.stages.max(initial=-1)) + 1,
    )

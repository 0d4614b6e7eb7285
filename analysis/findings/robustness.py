"""The verdict again, under other scoring rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from analysis.data import scoring
from analysis.findings.findings import Findings
from analysis.stats.decision import Decision, PairDifference

_TO_SCORE = ["sitting", "participant", *scoring.CELL, "correct"]


@dataclass(frozen=True)
class Variant:
    """`applies` is false where the rule touches nothing. `changed` are the pairs with another result."""

    rule: str
    applies: bool
    decision: Decision
    changed: tuple[PairDifference, ...] = ()
    changes_verdict: bool = False


def variants(findings: Findings) -> list[Variant]:
    measure = findings.primary
    if measure.scores.empty:
        return []
    usual, found = measure.decision, []
    for rule, scores in _rescored(findings):
        again = usual if scores is None else findings.decide(scores, measure.name)
        both = zip(usual.pairs, again.pairs, strict=True)
        other = {frozenset((new.a, new.b)) for old, new in both if old.result is not new.result}
        changed = tuple(pair for pair in again.shown_pairs if frozenset((pair.a, pair.b)) in other)
        found.append(Variant(rule, scores is not None, again, changed, again.answer != usual.answer))
    return found


def _rescored(findings: Findings) -> Iterator[tuple[str, pd.DataFrame | None]]:
    """Each rule with the scores that it gives, or None if it changes none."""
    measure, answers, sittings = findings.primary, findings.answers, findings.sittings
    if not measure.is_rating:
        yield "“My language is not good enough” left out", _without(answers, "skills")
        if findings.dataset.question_kind.has_options:
            yield "“Impossible to understand” credited as a guess", _guessed(findings)
        yield "Answered questions only", _without(answers, "timeout")
        abandoned = (sittings["status"] == "abandoned") & (sittings["left_out"] == "")
        yield "Abandoned sittings scored", _also_scoring(findings, abandoned)
    too_fast = _scorable_again(sittings, sittings["left_out"] == "too_fast")
    yield "Too-fast sittings scored", _also_scoring(findings, too_fast)
    flagged = measure.scores["sitting"].isin(sittings.loc[sittings["flags"] != "", "sitting"])
    yield "Flagged sittings left out", measure.scores[~flagged] if flagged.any() else None
    yield "Exclusions and key corrections undone", _undone(findings)


def _without(answers: pd.DataFrame, outcome: str) -> pd.DataFrame | None:
    kept = ~answers["outcome"].isin([outcome])
    return None if kept.all() else scoring.sitting_scores(answers[_TO_SCORE][kept])


def _guessed(findings: Findings) -> pd.DataFrame | None:
    answers, study = findings.answers, findings.dataset.study
    unclear = (answers["outcome"] == "unclear").to_numpy()
    if not unclear.any():
        return None
    credit = answers["correct"].to_numpy(dtype=float, copy=True)
    asked = answers.loc[unclear, scoring.QUESTION].itertuples(index=False, name=None)
    credit[unclear] = scoring.chance_levels(study, asked)
    return scoring.sitting_scores(answers.assign(correct=credit))


def _scorable_again(sittings: pd.DataFrame, let_back: "pd.Series[bool]") -> "pd.Series[bool]":
    """Which of the sittings in `let_back` would count, if they had not been left out."""
    return let_back & scoring.scorable(sittings.assign(left_out="")) if let_back.any() else let_back


def _also_scoring(findings: Findings, chosen: "pd.Series[bool]") -> pd.DataFrame | None:
    if not chosen.any():
        return None
    is_rating = findings.primary.is_rating
    rows = _ratings(findings) if is_rating else findings.dataset.answers
    rows = rows[rows["sitting"].isin(findings.sittings.loc[chosen, "sitting"])]
    added = scoring.rating_scores(rows) if is_rating else scoring.sitting_scores(scoring.on_content(rows))
    return pd.concat([findings.primary.scores, added], ignore_index=True) if len(added) else None


def _ratings(findings: Findings) -> pd.DataFrame:
    ratings = findings.dataset.ratings
    return ratings[(ratings["scale"] == findings.primary.name) & (ratings["kind"] == "main")]


def _undone(findings: Findings) -> pd.DataFrame | None:
    if findings.primary.is_rating:
        ratings = _ratings(findings)
        kept = ratings["sitting"].isin(_scored_without_researcher(findings))
        return scoring.rating_scores(ratings[kept]) if (kept != (ratings["scored"] == 1)).any() else None
    answers = findings.dataset.answers
    answers = answers.loc[
        answers["attention_check"] == 0, [*_TO_SCORE, "first_correct", "excluded", "scored"]
    ]
    kept = answers["sitting"].isin(_scored_without_researcher(findings))
    altered = (answers["excluded"] == 1) | (answers["first_correct"] != answers["correct"])
    touched = (kept & altered) | (kept != (answers["scored"] == 1))
    return scoring.sitting_scores(answers[kept], "first_correct") if touched.any() else None


def _scored_without_researcher(findings: Findings) -> "pd.Series[str]":
    """Excluding an attention check, or correcting its key, also changes who is left out."""
    sittings, answers = findings.sittings, findings.dataset.answers
    checks = answers[answers["attention_check"] == 1]
    checks = checks[checks["outcome"].isin(["correct", "wrong"])]
    altered = (checks["excluded"] == 1) | (checks["first_correct"] != checks["correct"])
    rejudged, failed = (
        sittings["participant"].isin(checks.loc[rows, "participant"])
        for rows in (altered, checks["first_correct"] == 0)
    )
    reason = sittings["left_out"]
    back = (reason == "researcher") | (rejudged & (reason == "failed_check"))
    # A reason that covers the whole person hides that one of their sittings was also too fast.
    if not (study := findings.dataset.study) or study.settings.min_answer_seconds:
        back &= ~sittings["flags"].isin([flags for flags in sittings["flags"].unique() if "fast" in flags])
    kept = (sittings["scored"] == 1) | _scorable_again(sittings, back)
    return sittings.loc[kept & ~(rejudged & failed), "sitting"]

"""`results.json`, and its records, which the CSV tables share. Scripts depend on these names."""

import json
import math
from collections.abc import Iterator

from analysis.findings.contrast import contrast_questions
from analysis.findings.findings import Findings
from analysis.findings.metrics import Agreement, agreements
from analysis.prose.verdict import Assessment
from analysis.report.sections.method import departures, signature
from analysis.stats.correlation import Correlation
from analysis.stats.decision import Decision, Interval, PairDifference, SystemScore, Trimmed

_CELL = ["text", "language", "system", "sittings", "score", "matura_score"]
Record = dict[str, str | float | None]


def results(assessment: Assessment) -> bytes:
    findings = assessment.findings
    dataset, rules, decision = findings.dataset, findings.rules, findings.decision
    sittings = {score.system: score.sittings for score in decision.systems}
    document = {
        "study": dataset.name,
        "simulated": bool(findings.stamp),
        "standing": dataset.standing.value,
        "test": "anytime" if rules.anytime else "ordinary",
        "goal": rules.goal.value,
        "claim": rules.claim.value,
        "best": decision.best,
        "dropped": [
            {"system": system, "round": look.round, "sittings": sittings.get(system, 0)}
            for look in dataset.looks
            for system in look.dropped
        ],
        "baseline": rules.baseline or None,
        "margin": rules.margin / 100 if rules.margin else None,
        "documents": decision.documents,
        "awaiting_review": findings.awaiting_review,
        "verdict": assessment.verdict.sentences,
        "warnings": [*assessment.attention, *dataset.notes],
        **_measure(findings.comprehension.decision, findings.questions_in_1000_words),
        "chance_level": findings.chance_level,
        "not_above_chance": findings.not_above_chance,
        "cells": findings.cells[_CELL].replace({math.nan: None}).to_dict("records"),
        "ratings": {measure.name: _measure(measure.decision) for measure in findings.ratings},
        "scoring_rules": [
            {"rule": v.rule, "applies": v.applies, "agrees": not v.changes_verdict}
            for v in assessment.variants
        ],
        "metrics": [
            agreement_record(one) | {"scores": one.scores, "opposite": list(opposite_records(one))}
            for one in agreements(findings)
        ],
        "contrast": _contrast(findings),
        "opening_hash": dataset.opening.digest if dataset.opening else None,
        "departures": departures(dataset),
        "signature": signature(findings),
    }
    return f"{json.dumps(document, ensure_ascii=False, indent=2, allow_nan=False)}\n".encode()


def _measure(decision: Decision, rate: float | None = None) -> dict[str, object]:
    return {
        "stages": decision.stages,
        "systems": [system_record(score) | score.loss._asdict() for score in decision.systems],
        "comparisons": [_pair(pair, rate) for pair in decision.all_pairs],
        "steps": [_pair(pair, rate) for pair in decision.steps],
    }


def _pair(pair: PairDifference, rate: float | None) -> dict[str, object]:
    return {
        **pair_record(pair),
        "shared_stages": pair.shared_stages,
        "win_withheld": pair.win_withheld,
        "trimmed": trimmed_record(pair.trimmed) if pair.trimmed else None,
        **({"in_1000_words": pair.difference and pair.difference * rate} if rate else {}),
    }


def system_record(score: SystemScore) -> Record:
    names = ("system", "sittings", "score", "adjusted", "low", "high")
    intervals = _ends("deciding_", score.interval) | _ends("anytime_", score.anytime_interval)
    return {name: getattr(score, name) for name in names} | intervals


def pair_record(pair: PairDifference) -> Record:
    names = ("a", "b", "difference", "se", "df", "p", "p_holm", "p_anytime", "p_new_texts", "winner")
    record = (
        {name: getattr(pair, name) for name in (*names, "p_deciding", "shared_texts")}
        | {"reason": pair.reason and pair.reason.name.lower()}
        | _ends("deciding_", pair.interval)
        | _ends("", pair.ordinary_interval)
        | _ends("anytime_", pair.anytime_interval)
        | _ends("new_texts_", pair.new_texts_interval)
    )
    if test := pair.no_worse:
        record |= {"no_worse": pair.is_no_worse, "p_no_worse": test.p, "no_worse_withheld": test.withheld}
    return record


def _ends(prefix: str, interval: Interval | None) -> Record:
    low, high = interval or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}


def trimmed_record(trimmed: Trimmed) -> Record:
    return {
        "leader_lost": trimmed.leader_loss.lost,
        "leader_ended": trimmed.leader_loss.ended,
        "other_lost": trimmed.other_loss.lost,
        "other_ended": trimmed.other_loss.ended,
        "sittings": trimmed.sittings,
        "difference": trimmed.difference,
        "p": trimmed.p,
        "p_untrimmed": trimmed.p_untrimmed,
    }


def agreement_record(one: Agreement) -> dict[str, object]:
    record: dict[str, object] = {
        "metric": one.metric,
        "better": "lower" if one.lower_is_better else "higher",
        "systems": len(one.scores),
        "texts": one.texts,
    }
    for level, found in (("system", one.by_system), ("text", one.by_text)):
        figures = zip(Correlation._fields, found or (None, None, None), strict=True)
        record |= {f"{level}_{name}": figure for name, figure in figures}
    return record | {
        "pairs": len(one.pairs),
        "pairs_agreed": len(one.same),
        "clear_pairs": sum(pair.winner is not None for pair in one.pairs),
        "clear_pairs_agreed": sum(pair.winner is not None for pair in one.same),
    }


def opposite_records(one: Agreement) -> Iterator[dict[str, object]]:
    for pair in map(PairDifference.as_lead, one.opposite):
        sides = {"metric": one.metric, "readers_prefer": pair.b, "metric_prefers": pair.a}
        yield {**sides, "difference": pair.difference, **_ends("", pair.interval), "clear": bool(pair.winner)}


def _contrast(findings: Findings) -> dict[str, object] | None:
    """None unless the study has contrast questions."""
    study = findings.dataset.study
    if not study or not (asked := contrast_questions(study)):
        return None
    return {
        "writers": sorted({question.writer for question in asked} - {""}),
        "texts_searched": len(study.searched),
        "texts_agreed": len(study.agreed),
        "deleted_drafts": study.deleted_drafts,
        "questions_in_1000_words": findings.questions_in_1000_words,
        "misled": findings.misled.to_dict("records"),
        "points_lost": findings.points_lost.replace({math.nan: None}).to_dict("records"),
    }

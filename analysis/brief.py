"""The findings at the size of a chat message."""

import math
from dataclasses import dataclass

from analysis.assessment import Assessment
from analysis.dataset import Dataset
from analysis.figures.estimates import scores_chart
from analysis.figures.pictures import render
from analysis.findings import Findings
from analysis.pilot import pilot_brief

__all__ = ["Brief", "SystemLine", "brief", "brief_of", "pilot_brief"]


@dataclass(frozen=True)
class SystemLine:
    """Proportions, None without enough data. The interval is the deciding test's; ratings run from 1 to 4."""

    system: str
    sittings: int
    score: float | None
    adjusted: float | None
    low: float | None
    high: float | None
    comprehensibility: float | None = None
    fluency: float | None = None


@dataclass(frozen=True)
class Brief:
    """`systems` come best first, or in their order where the study has one. `figure` is a PNG.

    The verdict's first `opening` sentences end with its headline.
    """

    verdict: tuple[str, ...]
    systems: tuple[SystemLine, ...]
    attention: tuple[str, ...]
    figure: bytes | None
    opening: int = 1


def brief(dataset: Dataset, *, anytime_only: bool = False) -> Brief:
    return brief_of(Assessment.of(dataset, anytime_only=anytime_only))


def brief_of(assessment: Assessment) -> Brief:
    findings = assessment.findings
    chart = scores_chart(findings.primary, in_order=findings.decided_by_steps)
    figure = render(chart, ["png"], findings.stamp)["png"] if chart else None
    verdict = assessment.verdict
    return Brief(verdict.sentences, _lines(findings), assessment.attention, figure, 1 + bool(verdict.label))


def _lines(findings: Findings) -> tuple[SystemLine, ...]:
    measure = findings.comprehension
    order = findings.systems if findings.decided_by_steps else [s.system for s in findings.primary.ranked]
    lines = []
    for place in map(findings.systems.index, order):
        score = measure.all_pairs.systems[place]
        low, high = (None if math.isnan(end) else end for end in measure.interval(score))
        ratings = {
            scale.name: scale.level(mean)
            for scale in findings.ratings
            if (mean := scale.all_pairs.systems[place].score) is not None
        }
        sittings = findings.primary.all_pairs.systems[place].sittings
        lines.append(SystemLine(score.system, sittings, score.score, score.adjusted, low, high, **ratings))
    return tuple(lines)

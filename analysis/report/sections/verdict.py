"""1. The verdict."""

from collections.abc import Iterator

import pandas as pd

from analysis.assessment import Assessment
from analysis.figures.estimates import scores_chart
from analysis.findings import Findings
from analysis.measure import Measure
from analysis.report.blocks import Block, Column, Figure, Prose, Table, counts, estimates, labels
from analysis.report.records import system_record


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings, verdict = assessment.findings, assessment.verdict
    yield Prose(verdict.headline, "headline")
    measure = findings.primary
    if chart := scores_chart(measure, in_order=findings.decided_by_steps):
        yield Figure(
            "system-scores",
            f"Adjusted scores, with {interval_name(findings)}. Two systems can differ even where their "
            "intervals overlap: the differences are tested directly.",
            chart,
        )
    yield from (Prose(text, "point") for text in (*verdict.details, verdict.basis) if text)
    yield from (Prose(text, "warning") for text in (*assessment.attention, *findings.dataset.notes))
    if len(measure.scores):
        yield _table(findings, measure)


def interval_name(findings: Findings) -> str:
    return "95% intervals" if findings.single_look else "anytime-valid 95% intervals"


def _table(findings: Findings, measure: Measure) -> Table:
    scores = measure.all_pairs.systems if findings.decided_by_steps else measure.ranked
    marked = findings.reference if findings.reference.casefold() != "reference" else ""
    names = [f"{s.system} (reference)" if s.system == marked else s.system for s in scores]
    unit = f"its rating for {measure.name}" if measure.is_rating else "its share of correct answers"
    return Table(
        "system-scores",
        "Scores by system",
        pd.DataFrame([system_record(score) for score in scores]),
        [
            labels("System", names),
            counts("Sittings", [score.sittings for score in scores]),
            Column("Average", tuple(measure.show_level(score.score) for score in scores)),
            estimates(
                "Adjusted",
                tuple(measure.show_level(score.adjusted) for score in scores),
                tuple(measure.show_levels(measure.interval(score)) for score in scores),
            ),
        ],
        f"A sitting's score is {unit}. The adjusted score is what a system would get had all been read on "
        f"the same mix of texts, with {interval_name(findings)}."
        + " A dash means too few sittings, or too few texts that the systems share."
        * any(score.adjusted is None for score in scores),
    )

"""The report's sections, in order. One with nothing to show is left out."""

from analysis.findings.contrast import contrast_questions
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Section, folded
from analysis.report.sections import (
    breakdowns,
    differences,
    error_kinds,
    failures,
    health,
    measures,
    method,
    other_metrics,
    participation,
    verdict,
)


def sections(assessment: Assessment) -> list[Section]:
    """All but the last fit on six printed pages."""
    findings, dataset = assessment.findings, assessment.findings.dataset
    fail = "Where readers were misled" if contrast_questions(dataset.study) else "Where systems fail"
    more = [
        *folded("measures", "Understanding and feeling", measures.blocks(findings)),
        *folded("texts", "Text by text", breakdowns.by_text(findings)),
        *folded("questions", f"The {dataset.question_kind.plural}' health", health.blocks(findings)),
        *folded("breakdowns", "Breakdowns", breakdowns.blocks(findings)),
        *folded("metrics", "Other metrics", other_metrics.blocks(findings)),
        *folded("participants", "Participants", participation.blocks(findings)),
    ]
    every = (
        Section("verdict", "The verdict", list(verdict.blocks(assessment))),
        Section("failures", fail, list(failures.blocks(findings))),
        Section("fixes", "What to fix first", list(error_kinds.blocks(findings))),
        Section("differences", "How sure is that?", list(differences.blocks(assessment))),
        Section("method", "The method", list(method.blocks(findings))),
        Section("more", "More detail", more),
    )
    return [section for section in every if section.blocks]

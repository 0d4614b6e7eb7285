"""The verdict, with the scores behind it."""

from collections.abc import Iterator

import pandas as pd

from analysis.figures.charts import differences_chart, scores_chart
from analysis.findings.contrast import contrast_questions
from analysis.findings.findings import Findings
from analysis.prose.phrases import EXAGGERATION
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Block, Figure, Paragraph, ReportTable, folded
from analysis.report.output.results import system_record
from analysis.report.tables import counts, estimates, interval_name, labels, numbers

_MOST_PAIRS = 12


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings, verdict = assessment.findings, assessment.verdict
    yield Paragraph(verdict.headline, "headline")
    figures = list(_figures(findings))
    if findings.rules.baseline:
        figures.reverse()
    yield from figures[:1]
    yield from (Paragraph(text, "point") for text in verdict.points)
    yield from (Paragraph(text, "warning") for text in (*assessment.attention, *findings.dataset.notes))
    if findings.decision.sittings:
        yield from folded("scores", "The scores in full", [_table(findings), *figures[1:]])


def _figures(findings: Findings) -> Iterator[Figure]:
    if chart := scores_chart(findings.primary, findings.shown_scores):
        caption = f"{_adjusted(findings)} Two systems can differ clearly even if their intervals overlap."
        yield Figure("system-scores", caption, chart)
    if pairs := [pair for pair in findings.decision.shown_pairs if pair.interval]:
        caption = f"Differences, with {interval_name(findings.rules)}. A filled dot is a clear result."
        if findings.rules.margin:
            caption += " To be no worse, an interval must lie right of the dashed margin."
        caption += f" These are the first {_MOST_PAIRS} pairs." * (len(pairs) > _MOST_PAIRS)
        chart = differences_chart(findings.primary, pairs[:_MOST_PAIRS])
        yield Figure("pairwise-differences", caption, chart)


def _adjusted(findings: Findings) -> str:
    mix = "texts and stages" if findings.decision.stages > 1 else "texts"
    return f"Scores are adjusted to the same mix of {mix}, with {interval_name(findings.rules)}."


def _table(findings: Findings) -> ReportTable:
    measure, scores = findings.primary, findings.shown_scores
    note = _adjusted(findings)
    if contrast_questions(findings.dataset.study):
        note += " They count right answers at places where the systems differ, not all that was understood."
    if findings.decision.fates:
        note += f" {EXAGGERATION}"
    if any(score.adjusted is None for score in scores):
        note += " A dash means too few sittings, or too few texts or stages that the systems share."
    if findings.control_score:
        note += " The control read another mix of texts, so only its adjusted score can be compared."
    fates = tuple(findings.decision.fates.get(score.system, "") for score in scores)
    data = pd.DataFrame(map(system_record, scores))
    intervals = (measure.show_levels(score.interval) for score in scores)
    columns = [
        labels("System", (measure.with_role(score.system, score.system) for score in scores), fates),
        counts("Sittings", data["sittings"]),
        numbers("Average", data["score"], measure.show_level),
        estimates("Adjusted", map(measure.show_level, data["adjusted"]), intervals),
    ]
    data = data.assign(race=fates) if any(fates) else data
    return ReportTable("system-scores", "Scores by system", data, columns, note)

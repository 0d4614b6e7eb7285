"""How sure the verdict is: the pairs that decide it, the race, lost readers and other scoring rules."""

from collections.abc import Iterator

import pandas as pd

from analysis.figures.charts import race_chart
from analysis.findings.findings import Findings
from analysis.findings.robustness import Variant
from analysis.formatting.numbers import whole_percent
from analysis.prose.phrases import change_under
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Block, Figure, Paragraph, ReportColumn, ReportTable, folded
from analysis.report.output.results import trimmed_record
from analysis.report.tables import counts, labels, pair_names, pair_table
from analysis.stats.loss import Loss
from content.text.phrases import counted


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings = assessment.findings
    measure, decision = findings.primary, findings.decision
    tested = any(pair.difference is not None for pair in decision.pairs)
    if tested:
        yield Paragraph(
            "A difference that is not clear may still be real. Its interval says how large it could be."
        )
        rows = [(measure, pair) for pair in decision.shown_pairs]
        yield pair_table(findings, "pairwise-differences", "The differences that decide", rows)
    if (control := findings.control) and control.decision.asked_pairs:
        gains = [(control, pair) for pair in control.decision.shown_pairs]
        table = pair_table(findings, "gain-over-no-text", "What each translation adds to no text", gains)
        yield from folded("control", "Against having no text", [table]) if tested else [table]
    if decision.race and (chart := race_chart(measure, decision.race)):
        caption = (
            "Each system's adjusted score on all the sittings up to each round. A cross marks a system that "
            f"was dropped{', and the star the winner' if decision.race.winner else ''}. A drop is no finding "
            "in itself: the table above says which differences are clear."
        )
        yield Paragraph("The race", "heading")
        yield Figure("race", caption, chart)
    if tested:
        yield from folded("lost", "Could the readers who left explain it?", _lost_readers(findings))
        yield from folded("rules", "Would other scoring rules change it?", _other_rules(assessment))


def _lost_readers(findings: Findings) -> Iterator[Block]:
    rows = [
        (measure, pair, pair.trimmed)
        for measure in findings.measures
        for pair in measure.decision.shown_pairs
        if pair.trimmed
    ]
    if not rows:
        return
    yield Paragraph(
        "A bad translation can drive its weakest readers away, and then looks better than it is. A sitting "
        "is lost if it was abandoned, left out or erased. In each pair below, the leader lost the larger "
        "share. So the pair was tested again without the other system's lowest sittings. This is called "
        "trimming."
    )
    columns = [
        pair_names(pair for _, pair, _ in rows),
        *([labels("Measure", (measure.name for measure, *_ in rows))] if findings.ratings else []),
        _losses("Leader lost", [trimmed.leader_loss for *_, trimmed in rows]),
        _losses("Other lost", [trimmed.other_loss for *_, trimmed in rows]),
        ReportColumn("Difference", tuple(measure.show_gap(pair.difference) for measure, pair, _ in rows)),
        ReportColumn("Trimmed", tuple(measure.show_gap(trimmed.difference) for measure, _, trimmed in rows)),
        labels("Result", (pair.label for _, pair, _ in rows)),
    ]
    data = pd.DataFrame(
        {"measure": measure.name, "a": pair.a, "b": pair.b, "winner": pair.winner, **trimmed_record(trimmed)}
        for measure, pair, trimmed in rows
    )
    note = "Trimming assumes that those who left would have scored lowest, so a withheld win may be real."
    yield ReportTable("lost-readers", "Differences after allowing for lost readers", data, columns, note)


def _losses(heading: str, losses: list[Loss]) -> ReportColumn:
    details = (f"{lost:,} of {ended:,}" for lost, ended in losses)
    return ReportColumn(heading, tuple(whole_percent(loss.share) for loss in losses), tuple(details))


def _other_rules(assessment: Assessment) -> Iterator[Block]:
    rules = [variant for variant in assessment.variants if variant.applies]
    if not rules:
        return
    rows = [Variant("As scored", True, assessment.findings.decision), *rules]
    data = pd.DataFrame(
        {
            "rule": row.rule,
            "sittings": row.decision.sittings,
            "agrees": int(not row.changes_verdict),
            "changes": change_under(row) if row.changed else "",
        }
        for row in rows
    )
    verdicts = ("", *("changes" if rule.changes_verdict else "same" for rule in rules))
    columns = [
        labels("Rule", data["rule"]),
        labels("Verdict", verdicts, data["changes"]),
        counts("Sittings", data["sittings"]),
    ]
    idle = len(assessment.variants) - len(rules)
    note = f"{counted(idle, 'other rule')} would change no score here." if idle else ""
    yield ReportTable("scoring-rules", "The verdict under other scoring rules", data, columns, note)

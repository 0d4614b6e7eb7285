"""BLEU, chrF and the study's own metrics, beside its readers."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from analysis.findings.findings import Findings
from analysis.findings.metrics import Agreement, agreements, metrics
from analysis.formatting.names import listed, named
from analysis.formatting.numbers import MISSING, number
from analysis.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from analysis.report.output.results import agreement_record, opposite_records, system_record
from analysis.report.tables import counts, estimates, labels, numbers, pair_table, score_column
from analysis.stats.correlation import FEWEST, Correlation


def blocks(findings: Findings) -> Iterator[Block]:
    found = agreements(findings) if findings.decision.sittings else []
    if few := [one.metric for one in found if len(one.scores) < FEWEST]:
        most = max(len(one.scores) for one in found if one.metric in few)
        yield Paragraph(
            f"There are too few systems to tell how well {listed(few)} can rank them: that takes {FEWEST} "
            f"with scores from both the metric and readers, and this study has {most}."
        )
    if found:
        yield _agreement_table(findings, found)
    if any(one.opposite for one in found):
        yield _opposite_table(findings, found)
    yield from _bleu_and_chrf(findings)


def _correlations(heading: str, found: list[Correlation | None]) -> ReportColumn:
    intervals = (f"{number(one.low, 2)} to {number(one.high, 2)}" if one else "" for one in found)
    return estimates(heading, (number(one.r, 2) if one else MISSING for one in found), intervals)


def _out_of(heading: str, part: pd.Series, whole: pd.Series) -> ReportColumn:
    cells = (f"{some:,} of {every:,}" if every else MISSING for some, every in zip(part, whole, strict=True))
    return ReportColumn(heading, tuple(cells))


def _agreement_table(findings: Findings, found: list[Agreement]) -> ReportTable:
    data = pd.DataFrame(map(agreement_record, found))
    columns = [
        labels("Metric", data["metric"]),
        counts("Systems", data["systems"]),
        _correlations("By system", [one.by_system for one in found]),
        _correlations("By text", [one.by_text for one in found]),
        _out_of("Pairs agreed", data["pairs_agreed"], data["pairs"]),
        _out_of("Clear pairs agreed", data["clear_pairs_agreed"], data["clear_pairs"]),
    ]
    note = (
        "Pearson's r with its 95% interval: 1 is full agreement, whichever way the metric runs. An "
        f"interval that holds 0 shows none. It needs {FEWEST} systems, or scores for each of {FEWEST} "
        "texts. By text compares translations of the same text; few readers a translation pull it towards "
        "0. The pairs are those that the verdict compared."
    )
    if findings.rules.reference:
        note += f" The reference, {named(findings.rules.reference)}, is left out."
    return ReportTable("metric-agreement", "How well each metric agrees with readers", data, columns, note)


def _opposite_table(findings: Findings, found: list[Agreement]) -> ReportTable:
    rows = [(findings.primary, pair) for one in found for pair in one.opposite]
    title = "Pairs on which a metric points the other way"
    note = "Where that is not clear, the metric may be right."
    table = pair_table(findings, "metric-disagreements", title, rows, note)
    data = pd.DataFrame(record for one in found for record in opposite_records(one))
    return replace(table, data=data, columns=[labels("Metric", data["metric"]), *table.columns])


def _bleu_and_chrf(findings: Findings) -> Iterator[Block]:
    study, measure = findings.dataset.study, findings.primary
    if not study or not findings.rules.reference:
        return
    records, scores, signatures = [], [], []
    for language, part in measure.scores.groupby("language"):
        if found := metrics(study, findings.rules.reference, str(language), set(part["text"].unique())):
            signatures.append(found.signature)
            shared = part[part["text"].isin(found.texts)]
            decision = measure.decision if len(shared) == len(measure.scores) else findings.scores_of(shared)
            for score in (score for score in decision.shown_systems if score.system in found.scores):
                record = {"language": language, "texts": len(found.texts), **system_record(score)}
                records.append(record | found.scores[score.system])
                scores.append(score)
    if not records:
        return
    data = pd.DataFrame(records)
    several = data["language"].nunique() > 1
    yield ReportTable(
        "automatic-metrics",
        "BLEU and chrF beside the readers' scores",
        data,
        [
            labels("System", data["system"] + " (" + data["language"] + ")" if several else data["system"]),
            score_column("Readers", measure, scores),
            numbers("BLEU", data["bleu"]),
            numbers("chrF", data["chrf"]),
            counts("Texts", data["texts"]),
        ],
        f"BLEU and chrF measure how much wording a system shares with {named(findings.rules.reference)}, "
        "so they need not rank systems as readers do. All are on the texts that were read and that every "
        f"system translated, each as one segment. sacreBLEU: {'. '.join(dict.fromkeys(signatures))}.",
    )

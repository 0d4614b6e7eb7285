"""Fuji's three measures: what readers understood, what they felt, and where the two disagree."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from analysis.figures.charts import scores_chart, steps_chart
from analysis.findings.findings import Findings
from analysis.findings.measure import Measure
from analysis.formatting.names import listed
from analysis.prose.phrases import leads, step_name
from analysis.report.blocks import Block, Figure, FigureName, Paragraph, ReportTable
from analysis.report.output.results import system_record
from analysis.report.tables import interval_name, labels, pair_table, score_column, scores_note


def blocks(findings: Findings) -> Iterator[Block]:
    rules = findings.rules
    if not findings.measures or not (findings.ratings or rules.steps):
        return
    yield Paragraph(
        "Fuji (1999) set what readers understood (informativeness, their share of correct answers) beside "
        "what they felt: comprehensibility and fluency, each rated from 1 (worst) to 4 (best)."
    )
    yield _overview(findings)
    others = [measure for measure in findings.measures if measure is not findings.primary]
    for measure in findings.measures if rules.steps else others:
        chart = steps_chart(measure) if rules.steps else scores_chart(measure, measure.decision.shown_systems)
        if chart:
            caption = f"{measure.name.capitalize()}, adjusted for texts, with {interval_name(rules)}."
            caption += " A solid line is a clear step, and a dotted line one that is not." * bool(rules.steps)
            yield Figure(cast(FigureName, measure.name), caption, chart)
    steps = [(measure, pair) for measure in findings.measures for pair in measure.decision.steps]
    if any(pair.difference is not None for _, pair in steps):
        note = "The order leaves out some systems, so these steps do not decide the verdict."
        title = "The change at each step, and overall"
        yield pair_table(findings, "ordered-steps", title, steps, "" if rules.by_steps else note)
    pairs = [(measure, pair) for measure in others for pair in measure.decision.shown_pairs]
    if not rules.by_steps and any(pair.difference is not None for _, pair in pairs):
        yield pair_table(findings, "rating-differences", "Differences in ratings", pairs)
    if said := list(disagreements(findings)):
        yield Paragraph("Where feeling parts from understanding", "heading")
        yield from map(Paragraph, said)


def _overview(findings: Findings) -> ReportTable:
    columns = [labels("System", findings.systems)]
    columns += [score_column(m.name.capitalize(), m, m.decision.systems) for m in findings.measures]
    records = (
        {"measure": m.name}
        | {k: m.level(v) if m.is_rating and isinstance(v, float) else v for k, v in system_record(s).items()}
        for m in findings.measures
        for s in m.decision.systems
    )
    note = scores_note(findings.rules)
    return ReportTable("three-measures", "Each measure by system", pd.DataFrame(records), columns, note)


def disagreements(findings: Findings) -> Iterator[str]:
    understood = findings.comprehension
    rated = [felt for felt in findings.ratings if felt.decision.asked_pairs]
    if not rated or not understood.decision.asked_pairs:
        return
    opposed = [sentence for felt in rated for sentence in _opposed(understood, felt)]
    hints = [" ".join(said) for felt in rated if (said := list(_unmatched(understood, felt)))]
    yield from opposed + hints
    if hints:
        yield (
            "Read these as hints, not results: one measure can be significant and another not by chance, "
            "or because it is the more sensitive."
        )
    elif not opposed:
        yield "Nowhere that these data show."


def _opposed(understood: Measure, felt: Measure) -> Iterator[str]:
    both = zip(understood.decision.pairs, felt.decision.pairs, strict=True)
    if pairs := [rated for real, rated in both if rated.winner and real.winner not in (None, rated.winner)]:
        yield (
            f"Rated higher for {felt.name}, yet understood worse: {leads(pairs)}. "
            "Both differences are significant."
        )


def _unmatched(understood: Measure, felt: Measure) -> Iterator[str]:
    by_steps = understood.decision.rules.by_steps
    for one, other, finding in (
        (felt, understood, f"Readers felt a difference in {felt.name} that their answers do not show"),
        (understood, felt, f"The answers show a difference that the ratings of {felt.name} do not"),
    ):
        both = zip(one.decision.pairs, other.decision.pairs, strict=True)
        pairs = [here for here, there in both if here.winner and there.p is not None and not there.winner]
        if words := [step_name(one, pair) if by_steps else f"for {leads([pair])}" for pair in pairs]:
            yield f"{finding}, {listed(words, 3)}."

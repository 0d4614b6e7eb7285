"""4. Fuji's three measures: what readers understood, and what they felt."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from analysis.assessment import Assessment
from analysis.claims import margin, ranking_claims, step_claims, widest
from analysis.comparison import PairDifference
from analysis.figures.estimates import scores_chart, steps_chart
from analysis.findings import Findings
from analysis.measure import Measure, known, sides
from analysis.phrases import listed, p_value, percent
from analysis.report.blocks import Block, Column, Figure, FigureName, Prose, Table, TableName, labels, numbers
from analysis.report.records import pair_record, system_record
from analysis.report.sections.verdict import interval_name

_MOST_CLAIMS = 4
_WORTH_SAYING = 0.25


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings = assessment.findings
    if not findings.measures or not (findings.ratings or findings.step_pairs):
        return
    yield Prose(
        "Fuji (1999) set what readers understood (informativeness, their share of correct answers) beside what "
        "they felt: comprehensibility and fluency, each rated from 1 to 4."
    )
    yield _overview(findings)
    for measure in findings.measures:
        if measure.steps or measure is not findings.primary:
            yield from _one_measure(findings, measure)
    if findings.step_pairs:
        steps = [(m, pair) for m in findings.measures if m.steps for pair in m.steps.pairs]
        yield from _differences(findings, "ordered-steps", "The change at each step", steps)
    if not findings.decided_by_steps:
        pairs = [
            (m, pair) for m in findings.ratings if m is not findings.primary for pair in m.all_pairs.pairs
        ]
        yield from _differences(findings, "rating-differences", "Differences in ratings", pairs)
    if partings := [text for felt in findings.ratings for text in _partings(findings.comprehension, felt)]:
        yield Prose("Where feeling parts from understanding", "heading")
        yield from map(Prose, partings)


def _overview(findings: Findings) -> Table:
    columns = [labels("System", findings.systems)]
    for measure in findings.measures:
        scores = measure.all_pairs.systems
        cells = (measure.show_level(s.score if s.adjusted is None else s.adjusted) for s in scores)
        details = (
            measure.show_levels(measure.interval(s)) or f"plain, of {s.sittings}" * bool(s.sittings)
            for s in scores
        )
        columns.append(Column(measure.name.capitalize(), tuple(cells), tuple(details)))
    records = (
        {"measure": m.name}
        | {k: m.level(v) if m.is_rating and isinstance(v, float) else v for k, v in system_record(s).items()}
        for m in findings.measures
        for s in m.all_pairs.systems
    )
    note = (
        f"Adjusted scores with {interval_name(findings)}; the plain average where there are too few sittings."
    )
    return Table("three-measures", "Each measure by system", pd.DataFrame(records), columns, note)


def _one_measure(findings: Findings, measure: Measure) -> Iterator[Block]:
    chart = steps_chart(measure, measure.steps) if measure.steps else scores_chart(measure, in_order=False)
    if chart is None:
        return
    yield Prose(measure.name.capitalize(), "heading")
    claims = step_claims(measure, measure.steps) if measure.steps else ranking_claims(measure)
    sentences = [f"{claim.words}, by {margin(measure, claim)}." for claim in claims[:_MOST_CLAIMS]]
    caption = f"{measure.name.capitalize()}, adjusted for texts, with {interval_name(findings)}."
    if measure.steps:
        other = "other " * any(pair.winner for pair in measure.steps.pairs[:-1])
        if not all(pair.winner for pair in measure.steps.pairs[:-1]):
            sentences.append(f"No {other}single step is shown; a small one takes many readers to detect.")
        caption += " A solid line is a step that is shown, and a dotted line one that is not."
    yield Prose(" ".join(sentences) or "No difference is shown, which does not mean that there is none.")
    yield Figure(cast(FigureName, measure.name), caption, chart)


def _differences(
    findings: Findings, name: TableName, title: str, rows: list[tuple[Measure, PairDifference]]
) -> Iterator[Table]:
    if widest([pair for _, pair in rows]) is None:
        return
    in_units = ("difference", "se", "low", "high")
    records = (
        {"measure": m.name}
        | {
            k: 3 * v if m.is_rating and isinstance(v, float) and k.endswith(in_units) else v
            for k, v in pair_record(p).items()
        }
        for m, p in rows
    )
    names = tuple(f"{pair.a} to {pair.b}" for _, pair in rows)
    yield Table(
        name,
        title,
        pd.DataFrame(records),
        [
            Column("From one to the other", names, tuple(measure.name for measure, _ in rows), numeric=False),
            Column(
                "Change",
                tuple(measure.show_gap(pair.difference) for measure, pair in rows),
                tuple(measure.show_gaps(measure.interval(pair)) for measure, pair in rows),
            ),
            numbers(
                "p" if findings.single_look else "Anytime p",
                (m.deciding_p(pair) for m, pair in rows),
                p_value,
            ),
        ],
        f"Informativeness is in percentage points and ratings are on the 1 to 4 scale, with {interval_name(findings)}. "
        "Holm's correction is made within each measure. Changes in bold are shown.",
        bold=frozenset(row for row, (_, pair) in enumerate(rows) if pair.winner),
        folded=len(rows) > 8,
    )


def _partings(understood: Measure, felt: Measure) -> Iterator[str]:
    both = zip(understood.all_pairs.pairs, felt.all_pairs.pairs, strict=True)
    both_tested = [(real, rated) for real, rated in both if real.difference is not None and rated.winner]
    if opposed := [
        " than ".join(sides(rated)) for real, rated in both_tested if real.winner not in (None, rated.winner)
    ]:
        yield f"Rated higher for {felt.name}, yet understood worse: {listed(opposed)}. Both differences are shown."
    if understood.steps and felt.steps:
        yield from _lag(understood, felt)
    elif unmatched := [" over ".join(sides(rated)) for real, rated in both_tested if not real.winner]:
        yield (
            f"Readers felt a difference in {felt.name} that is not shown in their answers: {listed(unmatched, 4)}. "
            "The answers may simply be the less sensitive measure."
        )


def _lag(understood: Measure, felt: Measure) -> Iterator[str]:
    """Fuji's finding: most of the understanding came early, and the feeling of it late."""
    real, rated = _progress(understood), _progress(felt)
    gaps = (real - rated).dropna()
    if gaps.empty or gaps.abs().max() < _WORTH_SAYING:
        return
    at = str(gaps.abs().idxmax())
    yield (
        f"By {at}, understanding had made {percent(real[at])} of its change from first to last, and rated "
        f"{felt.name} {percent(rated[at])}: readers understood {'more' if gaps[at] > 0 else 'less'} than their "
        "ratings suggest. This is the widest gap between the two curves; it describes them and is not a test."
    )


def _progress(measure: Measure) -> "pd.Series[float]":
    """Each system's share of the rise from first to last, where that rise is shown."""
    if not measure.steps or (whole := measure.steps.pairs[-1]).winner != whole.b:
        return pd.Series(dtype=float)
    scores = pd.Series(
        {s.system: known(s.adjusted) for s in measure.steps.systems[: len(measure.steps.pairs)]}
    )
    return ((scores - scores.iloc[0]) / (scores.iloc[-1] - scores.iloc[0])).clip(0, 1)

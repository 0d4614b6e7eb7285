"""The kinds of column, and the two tables that many sections use: of pairs, and of parts of a study."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import pandas as pd

from analysis.findings.findings import Findings
from analysis.findings.measure import Measure
from analysis.formatting.names import isolated, kept_apart, listed
from analysis.formatting.numbers import number, p_value, percent, whole_percent
from analysis.prose.method import exceptions
from analysis.report.blocks import ReportColumn, ReportTable, TableName
from analysis.report.output.results import pair_record, system_record
from analysis.stats.decision import PairDifference, SystemScore
from analysis.stats.rules import Rules
from content.text.cleaning import one_line

# With fewer sittings for each system, a row of scores is mostly chance.
ENOUGH_SITTINGS = 5

Pairs = Sequence[tuple[Measure, PairDifference]]
Parts = Iterable[tuple[object, pd.DataFrame]]


def labels(heading: str, values: Iterable[object], details: Iterable[str] = ()) -> ReportColumn:
    return ReportColumn(heading, tuple(one_line(str(value)) for value in values), tuple(details), False)


def numbers(heading: str, values: Iterable[float], form: Callable[[float], str] = number) -> ReportColumn:
    return ReportColumn(heading, tuple(map(form, values)))


def estimates(heading: str, values: Iterable[str], intervals: Iterable[str]) -> ReportColumn:
    return ReportColumn(heading, tuple(values), tuple(intervals), details_heading="95% interval")


def counts(heading: str, values: Iterable[float], shares: Iterable[float] = ()) -> ReportColumn:
    details = (whole_percent(share) if share > 0 else "" for share in shares)
    return ReportColumn(heading, tuple(number(value, 0) for value in values), tuple(details))


def shares_of(heading: str, values: Iterable[float], sizes: Iterable[int]) -> ReportColumn:
    details = (f"of {size:,}" if size else "" for size in sizes)
    return ReportColumn(heading, tuple(map(percent, values)), tuple(details))


def interval_name(rules: Rules) -> str:
    return "anytime-valid 95% intervals" if rules.anytime else "95% intervals"


def pair_names(pairs: Iterable[PairDifference]) -> ReportColumn:
    return labels("Pair", (f"{isolated(pair.b)} against {isolated(pair.a)}" for pair in pairs))


def pair_table(findings: Findings, name: TableName, title: str, rows: Pairs, note: str = "") -> ReportTable:
    """Each pair as it was decided. Its difference is always the first system's score minus the second's."""
    pairs, measures = [pair for _, pair in rows], {measure.name: measure for measure, _ in rows}
    gaps = (measure.show_gap(pair.difference) for measure, pair in rows)
    intervals = (measure.show_gaps(pair.interval) for measure, pair in rows)
    results = labels("Result", (pair.label for pair in pairs), map(_p_values, pairs))
    columns = [pair_names(pairs), estimates("Difference", gaps, intervals), results]
    data = pd.DataFrame(_record(*row) for row in rows)
    units = listed(dict.fromkeys(measure.unit for measure in measures.values()))
    said = f"The first system's score minus the second's, in {units}, with {interval_name(findings.rules)}."
    if any(measure.is_rating for measure in measures.values()):
        columns.insert(1, labels("Measure", data["measure"]))
    elif rate := findings.questions_in_1000_words:
        data["in_1000_words"] = data["difference"].astype(float) * rate
        columns.append(numbers("In 1,000 words", data["in_1000_words"], partial(number, signed=True)))
        said += (
            " The last column is the difference in misunderstandings avoided, for 1,000 words of all the "
            "source texts that were searched. It is a lower bound, since not every error got a question."
        )
    notes = [sentence for measure in measures.values() for sentence in exceptions(measure.decision)]
    bold = frozenset(row for row, pair in enumerate(pairs) if pair.winner or pair.is_no_worse)
    return ReportTable(name, title, data, columns, " ".join([said, *notes, note]).strip(), bold)


def _p_values(pair: PairDifference) -> str:
    tests = {"p": pair.p_deciding, "margin p": pair.no_worse.p if pair.no_worse else None}
    shown = ", ".join(p_equals(p, name) for name, p in tests.items() if p is not None)
    return f"{shown}, uncorrected" if shown and not pair.corrected else shown


def p_equals(p: float, name: str = "p") -> str:
    return f"{name} = {p_value(p)}".replace("= <", "< ").replace(" ", "\N{NO-BREAK SPACE}")


def _record(measure: Measure, pair: PairDifference) -> dict[str, object]:
    """Differences in ratings are in rating points."""
    record = pair_record(pair)
    for key, value in record.items() if measure.is_rating else ():
        if isinstance(value, float) and key.endswith(("difference", "se", "low", "high")):
            record[key] = measure.gap(value)
    return {"measure": measure.name, **record, "corrected": pair.corrected}


def subgroup_table(findings: Findings, name: TableName, parts: Parts) -> ReportTable:
    """`parts` are sitting scores, each under its label. Those with few sittings are only in the CSV."""
    by, fewest = name.removeprefix("by-"), ENOUGH_SITTINGS * len(findings.systems)
    found = {str(label): findings.scores_of(scores) for label, scores in parts}
    enough = {label: part for label, part in found.items() if part.sittings >= fewest}
    shown = enough or found
    columns = [labels(by.capitalize(), shown), counts("Sittings", (part.sittings for part in shown.values()))]
    for place, system in enumerate(kept_apart(findings.systems, [by, "Sittings"]).values()):
        scores = [part.systems[place] for part in shown.values()]
        columns.append(score_column(system, findings.comprehension, scores, rough=True))
    note = scores_note(findings.rules)
    if len(shown) < len(found):
        few = listed(label for label in found if label not in shown)
        note += f" Left out for having under {ENOUGH_SITTINGS} sittings a system: {few}."
    records = ({by: label, **system_record(s)} for label, part in found.items() for s in part.systems)
    return ReportTable(name, f"Scores by {by}", pd.DataFrame(records), columns, note, on_page=bool(enough))


def score_column(
    heading: str, measure: Measure, scores: Sequence[SystemScore], *, rough: bool = False
) -> ReportColumn:
    levels = (measure.show_level(one.score if one.adjusted is None else one.adjusted) for one in scores)
    details = (
        measure.show_levels(one.interval, rough=rough)
        or (f"average of {one.sittings}" if one.sittings else "")
        for one in scores
    )
    return ReportColumn(heading, tuple(levels), tuple(details))


def scores_note(rules: Rules) -> str:
    return f"Adjusted scores with {interval_name(rules)}, or plain averages where there is too little data."

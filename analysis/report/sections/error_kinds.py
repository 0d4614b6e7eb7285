"""What to fix first: the points that each system lost to each kind of error, and who wrote the questions."""

from collections.abc import Iterator

import pandas as pd

from analysis.findings.contrast import contrast_questions
from analysis.findings.findings import Findings
from analysis.formatting.materials import UNNAMED_WRITER
from analysis.formatting.names import abridged, kept_apart, listed
from analysis.formatting.numbers import number
from analysis.report.blocks import Bar, Block, CostlyErrors, Paragraph, ReportTable, folded
from analysis.report.sections.breakdowns import scores_by_label
from analysis.report.tables import labels, numbers, subgroup_table
from content.model.study import Study
from content.questions.multiple_choice import ERROR_KINDS
from content.text.phrases import counted

_MOST_KINDS, _OPEN_SYSTEMS = 3, 8
# One or two misses of a kind are as likely to be slips.
_FEWEST_MISSES = 3
_EXAMPLE = {"For example": "evidence", "became": "words", "A reader believed": "believed"}
_EXAMPLE_UP_TO = 90


def blocks(findings: Findings) -> Iterator[Block]:
    study = findings.dataset.study
    if not study or not contrast_questions(study) or findings.answers.empty:
        return
    lost = findings.points_lost
    systems = [score.system for score in findings.comprehension.decision.shown_systems if score.sittings]
    telling = lost[lost["kind"].isin(ERROR_KINDS) & (lost["missed"] >= _FEWEST_MISSES)]
    if telling.empty:
        yield Paragraph(f"It is too early to say: no system has {_FEWEST_MISSES} misses of one kind.")
    else:
        cards = [_losses(system, lost, telling, findings.misled) for system in systems]
        yield Paragraph(
            "Each bar is the points, out of 100, that a system lost on the questions about one kind of "
            "error. The black line is what the other systems lost on the same questions, where their "
            "readers met them. A bar that passes it suggests a weakness of that system."
        )
        yield from cards[:_OPEN_SYSTEMS]
        yield Paragraph(
            "These are plain averages. Readers also slip, so even a perfect translation would lose some "
            "points. Beside each kind are its missed answers: where those are few, bars of similar length "
            f"may be in either order. Kinds with under {_FEWEST_MISSES} misses are left out.",
            "note",
        )
        rest = cards[_OPEN_SYSTEMS:]
        yield from folded("more-fixes", counted(len(rest), "more system"), rest)
    yield from folded("points-lost", "Every kind of error", [_table(lost, systems)])
    yield from _writers(findings, study)


def _losses(system: str, lost: pd.DataFrame, telling: pd.DataFrame, misled: pd.DataFrame) -> CostlyErrors:
    longest = telling[["lost", "others_lost"]].max(axis=None)
    kinds = telling[telling["system"] == system].head(_MOST_KINDS).to_dict("records")
    bars = tuple(
        Bar(
            label=row["kind"].replace("-", " "),
            shown=number(100 * row["lost"]),
            detail=f"{row['missed']:,} of {row['answers']:,}",
            length=row["lost"] / longest,
            tick=None if pd.isna(row["others_lost"]) else row["others_lost"] / longest,
        )
        for row in kinds
    )
    cases = misled[(misled["system"] == system) & (misled["words"] != "") & (misled["believed"] != "")]
    # The fewer other readers missed it, the more surely it is this system's own error.
    cases = cases.iloc[(-cases["others_correct"] / cases["others_answers"]).argsort(kind="stable")]
    best = cases[cases["kind"].isin([row["kind"] for row in kinds[:1]])].to_dict("records")
    example = [(label, abridged(best[0][name], _EXAMPLE_UP_TO)) for label, name in _EXAMPLE.items() if best]
    total = number(100 * lost.loc[lost["system"] == system, "lost"].sum())
    return CostlyErrors(system, f"{total} points lost in all", bars, tuple(example))


def _table(lost: pd.DataFrame, systems: list[str]) -> ReportTable:
    points = 100 * lost.pivot(index="kind", columns="system", values="lost")[systems].fillna(0)
    points = points.loc[points.sum(axis="columns").sort_values(ascending=False, kind="stable").index]
    columns = [labels("Kind", [*(kind.replace("-", " ") for kind in points.index), "In all"])]
    for system, heading in kept_apart(systems, ["Kind"]).items():
        columns.append(numbers(heading, [*points[system], points[system].sum()]))
    note = "Points out of 100, readers' slips included. Each total is 100 minus the system's plain average."
    total = frozenset([len(points)])
    return ReportTable("points-lost", "Points lost to each kind of error", lost, columns, note, total)


def _writers(findings: Findings, study: Study) -> Iterator[Block]:
    writers = {(q.text, q.language, q.id): [q.writer or UNNAMED_WRITER] for q in contrast_questions(study)}
    names = sorted({name for [name] in writers.values()})
    yield Paragraph(
        f"The questions, and their kinds of error, are by {listed(names)}. A model may be blind to errors "
        "that it would make itself, which favours systems of its own family.",
        "note",
    )
    if len(parts := list(scores_by_label(findings, writers))) > 1:
        yield from folded("writers", "Scores by writer", [subgroup_table(findings, "by-writer", parts)])

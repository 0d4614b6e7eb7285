"""The health of the questions or gaps: their faults, shared wording, and other words that may fit."""

from collections.abc import Iterator

import pandas as pd

from analysis.data import scoring
from analysis.findings import questions
from analysis.findings.findings import Findings
from analysis.findings.passages import gap_sentences, keys_by_system
from analysis.formatting.names import abridged
from analysis.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from analysis.report.tables import counts, labels, shares_of

_ENOUGH_FOR_WARNINGS = 10
# Each warning's name and meaning.
_WARNINGS = {
    "suspect_key": ("suspect key", "in most systems, readers prefer one other answer to the key"),
    "guessable": ("guessable", "half or more of the readers who had no text were right"),
    "fails_on_reference": ("failed on the reference", "most miss it even there, so it may be at fault"),
    "at_chance": ("no better than guessing", "too hard, or lost in every translation"),
}
_NAMES_FOR_GAPS = {"suspect_key": "another word preferred", "at_chance": "nobody was right"}


def blocks(findings: Findings) -> Iterator[Block]:
    if findings.health.empty:
        return
    noun = findings.dataset.question_kind.noun
    health = findings.health.astype(dict.fromkeys(questions.WARNINGS, int))
    enough = health["answers"].median() >= _ENOUGH_FOR_WARNINGS
    if len(warned := health[health[list(questions.WARNINGS)].any(axis="columns")]):
        yield _warnings(findings, warned)
    elif enough:
        yield Paragraph(f"No {noun} draws a warning.")
    if findings.dataset.question_kind.needs_review:
        yield from (*_shared_wording(findings), *_other_words(findings))
    columns = [question_column(findings, health), *_scores(health)]
    note = "The share of answers that were correct, timeouts aside."
    yield ReportTable("question-health", f"Every {noun}'s difficulty", health, columns, note, on_page=enough)


def _scores(health: pd.DataFrame) -> Iterator[ReportColumn]:
    for heading, who in (("Correct", ""), ("On the reference", "reference_"), ("With no text", "control_")):
        if health[f"{who}answers"].any():
            yield shares_of(heading, health[f"{who}score"], health[f"{who}answers"])


def question_column(findings: Findings, rows: pd.DataFrame) -> ReportColumn:
    """Each question's id, with its wording where that is known."""
    dataset = findings.dataset
    known = {id: question.question for id, question in scoring.questions_by_id(dataset.study).items()}
    known |= {id: gap.brief for id, gap in gap_sentences(dataset).items()}
    wording = (abridged(known.get(tuple(id), ""), 160) for id in rows[scoring.QUESTION].to_numpy())
    names = map(" ".join, zip(findings.text_names(rows), rows["question"], strict=True))
    return labels(dataset.question_kind.noun.capitalize(), names, wording)


def _warnings(findings: Findings, rows: pd.DataFrame) -> ReportTable:
    kind, records = findings.dataset.question_kind, rows.to_dict("records")
    raised = {flag: name for flag, (name, _) in _WARNINGS.items() if rows[flag].any()}
    if not kind.has_options:
        raised = {flag: _NAMES_FOR_GAPS.get(flag, name) for flag, name in raised.items()}
    names = (", ".join(name for flag, name in raised.items() if row[flag]) for row in records)
    rivals = (
        f"{row['rival_answers']:,} {kind.verb} “{abridged(row['rival'], 80)}”" if row["suspect_key"] else ""
        for row in records
    )
    note = "".join(f"{name.capitalize()}: {_WARNINGS[flag][1]}. " for flag, name in raised.items())
    note += "A few draw a warning by chance. All of them still count in the scores."
    columns = [question_column(findings, rows), labels("Warning", names, rivals), *_scores(rows)]
    return ReportTable("question-warnings", f"{kind.plural.capitalize()} to look at", rows, columns, note)


def _shared_wording(findings: Findings) -> Iterator[ReportTable]:
    study = findings.dataset.study
    if not study or not study.question_kind.hides_reference or findings.answers.empty:
        return
    rows = keys_by_system(study, findings.answers)
    rows = rows.loc[[system for system in findings.systems if system in rows.index]]
    yield ReportTable(
        "keys-in-text",
        "Keys that stand in each system's text",
        rows.reset_index(),
        [labels("System", rows.index), shares_of("Keys in its text", rows["share_in_text"], rows["keys"])],
        "Gaps favour a system that shares the reference's wording, since its readers can copy the key. If "
        "the scores follow these shares, that may explain them.",
    )


def _other_words(findings: Findings) -> Iterator[ReportTable]:
    rows = questions.shared_wrong_answers(pd.concat([findings.replies, findings.control_replies]))
    if len(rows):
        yield ReportTable(
            "common-wrong-answers",
            "Wrong answers that several readers typed",
            rows,
            [
                question_column(findings, rows),
                labels("Typed", (abridged(word, 40) for word in rows["answer"])),
                counts("Readers", rows["answers"]),
            ],
            "Over all systems and the control. Some may fit as well as the key: a review can accept them.",
        )

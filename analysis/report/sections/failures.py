"""5. The questions on which systems differ most, as in section VII of the Matura paper."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis import questions
from analysis.assessment import Assessment
from analysis.comparison import ALPHA
from analysis.findings import Findings
from analysis.passages import passages
from analysis.phrases import counted, p_value
from analysis.report.blocks import Block, Failure, Prose, Table, Wording, counts, labels, numbers, shares

_MOST, _FEWEST = 8, 3
_REPLIES = {"unclear": "impossible to understand", "skills": "language not good enough", "wrong": "wrong"}


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings = assessment.findings
    gaps = questions.gaps(assessment.replies)
    if not (gaps["gap"] > 0).any() or gaps["answers"].max() < 6:
        return
    gaps["name"] = findings.text_names(gaps)
    clear = int((gaps["p_holm"] < ALPHA).sum())
    shown = gaps[gaps["gap"] > 0].head(min(max(clear, _FEWEST), _MOST))
    yield Prose(_summary(findings, len(gaps), clear, len(shown)))
    yield from (_failure(findings, assessment.replies, row) for row in shown.itertuples())
    yield Table(
        "question-gaps",
        "The gap between systems on every question",
        gaps.drop(columns="name"),
        [
            labels("Question", gaps["name"] + " " + gaps["question"]),
            shares("Best", gaps["best_score"], gaps["best"], 0),
            shares("Worst", gaps["worst_score"], gaps["worst"], 0),
            numbers("p", gaps["p_holm"], p_value),
            counts("Answers", gaps["answers"]),
        ],
        "Fisher's exact test of each system against the rest, corrected for the number of systems and questions. "
        "Timeouts are left out.",
        bold=frozenset(range(clear)),
        folded=True,
    )


def _summary(findings: Findings, compared: int, clear: int, shown: int) -> str:
    if clear:
        text = f"On {clear:,} of {counted(compared, 'question')}, systems differ by more than chance would explain"
    else:
        text = (
            f"On none of {counted(compared, 'question')} do systems differ by more than chance would explain"
        )
    text += f", given how many were looked at. The {f'{shown} most telling are' if shown > 1 else 'most telling is'} below"
    text += "; treat those marked “may be chance” as leads to follow up." if shown > clear else "."
    if not findings.single_look:
        text += " These tests make no allowance for repeated looks."
    if findings.dataset.study:
        return f"{text} In a long translation the passage is found automatically, and may be a sentence off."
    return f"{text} With --study, each question and every system's wording would stand beside it."


def _failure(findings: Findings, replies: pd.DataFrame, row: Any) -> Failure:
    study = findings.dataset.study
    replies = replies[
        (replies["text"] == row.text)
        & (replies["language"] == row.language)
        & (replies["question"] == row.question)
    ]
    question = questions.by_id(study).get((row.text, row.language, row.question))
    whole, excerpts = {}, {}
    if study and question:
        whole = {one.system: one.translation for one in study.translations_of(row.text, row.language)}
        excerpts = passages(question, study.texts_by_id[row.text].source, whole)
    wordings = [
        _wording(
            system, replies[replies["system"] == system], excerpts.get(system, ""), whole.get(system, "")
        )
        for system in findings.systems
        if system in whole or (replies["system"] == system).any()
    ]
    if not findings.decided_by_steps:
        wordings.sort(key=lambda wording: wording.correct / wording.answers if wording.answers else 2)
    clear = row.p_holm < ALPHA
    return Failure(
        where=f"{row.name}, {row.question}",
        question=question.question if question else "",
        key=question.options[question.key] if question else "",
        evidence=question.evidence if question else "",
        finding=f"beyond chance, p {'' if row.p_holm < 0.001 else '= '}{p_value(row.p_holm)}"
        if clear
        else "may be chance",
        clear=clear,
        language=row.language,
        wordings=tuple(wordings),
    )


def _wording(system: str, replies: pd.DataFrame, passage: str, whole: str) -> Wording:
    missed = replies[replies["outcome"] != "correct"].sort_values("answers", ascending=False, kind="stable")
    misses = tuple(
        (f"“{answer}”" if answer and outcome == "wrong" else _REPLIES[outcome], count)
        for outcome, answer, count in missed[["outcome", "answer", "answers"]].head(9).itertuples(index=False)
    )
    correct, answers = (int(replies[column].sum()) for column in ("correct", "answers"))
    return Wording(system, correct, answers, misses, passage, "" if whole == passage else whole)

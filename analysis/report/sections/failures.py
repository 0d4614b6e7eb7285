"""5. The questions on which systems differ most, as in section VII of the Matura paper."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis import questions
from analysis.assessment import Assessment
from analysis.comparison import ALPHA
from analysis.findings import Findings
from analysis.passages import WHOLE_UP_TO, passages
from analysis.phrases import p_value
from analysis.report.blocks import Block, Failure, Prose, Table, Wording, counts, labels, numbers, shares
from analysis.report.sections.health import question_column
from content.phrases import counted

_MOST, _OPEN = 10, 3
_ENOUGH_EACH = 3
_REPLIES = {"unclear": "impossible to understand", "skills": "language not good enough", "wrong": "wrong"}


def blocks(assessment: Assessment) -> Iterator[Block]:
    findings = assessment.findings
    gaps = questions.gaps(assessment.replies)
    if not (gaps["gap"] > 0).any() or gaps["answers"].max() < 6:
        return
    gaps["name"] = findings.text_names(gaps)
    clear = int((gaps["p_holm"] < ALPHA).sum())
    # With no wording to judge it by, a weak hint is only noise.
    telling = gaps[(gaps["gap"] > 0) & (gaps["p"] < ALPHA if findings.dataset.study is None else True)]
    shown = telling.head(min(max(clear, _OPEN), _MOST))
    yield Prose(_summary(findings, gaps, clear, len(shown)))
    for place, row in enumerate(shown.itertuples()):
        yield _failure(findings, assessment.replies, row, folded=place >= _OPEN)
    yield from _weakest(findings, assessment.replies)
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
        "Fisher's exact test of each system against the rest, corrected for the number of systems and "
        "questions. Timeouts are left out.",
        bold=frozenset(range(clear)),
        folded=True,
    )


def _summary(findings: Findings, gaps: pd.DataFrame, clear: int, shown: int) -> str:
    how_many = f"{clear:,}" if clear else "none"
    sentences = [
        f"Systems differ by more than chance on {how_many} of {counted(len(gaps), 'question')}, "
        "allowing for how many were looked at."
    ]
    if (gaps["answers"] / gaps["systems"]).median() < _ENOUGH_EACH:
        sentences.append(f"Most questions have under {_ENOUGH_EACH} answers a system, too few to tell much.")
    if shown:
        sentences.append(f"The {f'{shown} most telling are' if shown > 1 else 'most telling is'} below.")
    if shown > clear:
        sentences.append("Treat any marked “may be chance” as a hint to follow up.")
    if not findings.single_look:
        sentences.append("These tests make no allowance for repeated looks.")
    if findings.dataset.study:
        sentences.append(
            "In a long translation the passage is found automatically, and may be a sentence off."
        )
    elif shown:
        sentences.append("Run matura analyze with --study to see each question and every system's wording.")
    return " ".join(sentences)


def _weakest(findings: Findings, replies: pd.DataFrame) -> Iterator[Table]:
    rows = questions.weakest(replies).sort_values(
        "system", key=lambda names: names.map(findings.systems.index)
    )
    if rows.empty:
        return
    yield Table(
        "weakest-questions",
        "Where each system falls furthest behind",
        rows,
        [
            labels("System", rows["system"]),
            question_column(findings, rows),
            *(
                shares(heading, rows[f"{who}correct"] / size, (f"of {count:,}" for count in size), 0)
                for heading, who in (("Correct", ""), ("Others", "others_"))
                for size in [rows[f"{who}answers"]]
            ),
        ],
        "Each is the worst of many questions, so it is a hint and may be chance. "
        "A system is missing if it is nowhere clearly behind the others.",
    )


def _failure(findings: Findings, replies: pd.DataFrame, row: Any, *, folded: bool) -> Failure:
    study = findings.dataset.study
    replies = replies[
        (replies["text"] == row.text)
        & (replies["language"] == row.language)
        & (replies["question"] == row.question)
    ]
    question = questions.by_id(study).get((row.text, row.language, row.question))
    whole, excerpts, source, evidence = {}, {}, "", ""
    if study and question:
        whole = {one.system: one.translation for one in study.translations_of(row.text, row.language)}
        source = study.texts_by_id[row.text].source
        excerpts = passages(question, source, whole)
        evidence = question.evidence or source * (len(source) <= WHOLE_UP_TO)
    cut = [("Source", source)] * (source not in ("", evidence))
    cut += [(system, text) for system, text in whole.items() if text != excerpts[system]]
    wordings = [
        _wording(system, replies[replies["system"] == system], excerpts.get(system, ""))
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
        evidence=evidence,
        finding=f"beyond chance, p {'' if row.p_holm < 0.001 else '= '}{p_value(row.p_holm)}"
        if clear
        else "may be chance",
        clear=clear,
        language=row.language,
        wordings=tuple(wordings),
        in_full=tuple(cut),
        folded=folded,
    )


def _wording(system: str, replies: pd.DataFrame, passage: str) -> Wording:
    missed = replies[replies["outcome"] != "correct"].sort_values("answers", ascending=False, kind="stable")
    misses = tuple(
        (f"“{answer}”" if answer and outcome == "wrong" else _REPLIES[outcome], count)
        for outcome, answer, count in missed[["outcome", "answer", "answers"]].head(9).itertuples(index=False)
    )
    correct, answers = (int(replies[column].sum()) for column in ("correct", "answers"))
    return Wording(system, correct, answers, misses, passage)

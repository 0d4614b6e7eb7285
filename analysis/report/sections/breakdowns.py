"""Scores by text, direction, tag, genre, proficiency and channel; the kinds of answer; the time taken."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.data import scoring
from analysis.findings.findings import Findings
from analysis.findings.matura_tables import tables_of
from analysis.formatting.numbers import duration, percent
from analysis.report.blocks import Block, Paragraph, ReportTable, TableName
from analysis.report.tables import Parts, counts, labels, numbers, subgroup_table
from content.model.settings import Proficiency

# The Matura paper's own cells had about this many sittings.
_ENOUGH_IN_A_CELL = 3


def by_text(findings: Findings) -> Iterator[Block]:
    if findings.answers.empty:
        return
    tables = tables_of(findings)
    scores, sittings = tables.scores.reset_index(), tables.sittings.reset_index()
    directions = scores["direction"].where(scores.index >= tables.averages, "")
    names = labels("Text", scores["text"], directions if tables.averages > 1 else ())
    bold = frozenset(range(tables.averages))
    on_page = findings.cells["sittings"].median() >= _ENOUGH_IN_A_CELL
    note = (
        "As in Wojak and Graliński (2010): the share of correct answers, leaving out timeouts and “my "
        "language is not good enough”. Averages weight each translation by its sittings, and are not "
        "adjusted: a system that was read on easy texts looks better here than in the verdict."
    )
    columns = [names, *(numbers(one, scores[one], lambda x: percent(x, 2)) for one in tables.scores.columns)]
    yield ReportTable("matura-table-1", "Table I: the Matura score", scores, columns, note, bold, on_page)
    columns = [names, *(counts(system, sittings[system]) for system in tables.sittings.columns)]
    yield ReportTable("matura-table-2", "Table II: sittings", sittings, columns, "", bold, on_page)


def blocks(findings: Findings) -> Iterator[Block]:
    tables = list(_subgroups(findings))
    if any(table.on_page for table in tables):
        yield Paragraph(
            "Cut the data enough ways and some difference will appear by chance: read these as hints, not "
            "results. Rows differ in their texts or readers too, so compare systems within a row."
        )
    yield from (*tables, *_dropout(findings), *_outcomes(findings), *_time(findings))


def _subgroups(findings: Findings) -> Iterator[ReportTable]:
    study, scores = findings.dataset.study, findings.comprehension.scores
    if scores.empty:
        return
    tags = {id: question.tags for id, question in scoring.questions_by_id(study).items() if question.tags}
    tagged = scores_by_label(findings, tags)
    # A tag that every question has would only repeat the verdict.
    if parts := [(tag, part) for tag, part in tagged if part["answers"].sum() < len(findings.answers)]:
        yield subgroup_table(findings, "by-tag", parts)
    groups: dict[TableName, pd.Series] = {}
    if findings.cells["direction"].nunique() > 1:
        groups["by-direction"] = pd.Series(findings.directions(scores), scores.index)
    if genres := {text.id: text.genre for text in (study.texts if study else ()) if text.genre}:
        groups["by-genre"] = scores["text"].map(genres).fillna("unstated")
    of_sitting: dict[TableName, str] = {"by-proficiency": "proficiency", "by-channel": "channel"}
    for name, column in of_sitting.items():
        if findings.sittings[column].nunique() > 1:
            groups[name] = scores["sitting"].map(findings.sittings.set_index("sitting")[column])
    levels = {level.value: place for place, level in enumerate(Proficiency)}
    for name, group in groups.items():
        found = sorted(scores.groupby(group), key=lambda part: levels.get(str(part[0]), 0))
        if len(found) > 1:
            yield subgroup_table(findings, name, found)


def scores_by_label(findings: Findings, labelled: Mapping[Any, Iterable[str]]) -> Parts:
    """Sitting scores for each label, on the questions that have it. The keys are those of `QUESTION`."""
    if not labelled:
        return
    answers = findings.answers[["sitting", "participant", *scoring.CELL, "correct"]]
    rows = defaultdict(list)
    for id, places in findings.answers.groupby(scoring.QUESTION).indices.items():
        for label in set(labelled.get(id, ())):
            rows[label].append(places)
    for label in sorted(rows):
        yield label, scoring.sitting_scores(answers.iloc[np.sort(np.concatenate(rows[label]))])


def _dropout(findings: Findings) -> Iterator[ReportTable]:
    people = findings.dataset.participants
    people = people[people["pilot"] == 0]
    if people["channel"].nunique() < 2:
        return
    ended = findings.sittings[~scoring.under_way(findings.sittings)]
    tally = {
        "joined": people.groupby("channel").size(),
        "left": people["status"].isin(["stopped", "idle", "incomplete"]).groupby(people["channel"]).sum(),
        "sittings": ended.groupby("channel").size(),
        "abandoned": findings.abandoned.groupby(ended["channel"]).sum(),
    }
    data = pd.DataFrame(tally).fillna(0).astype(int).rename_axis("channel").reset_index()
    yield ReportTable(
        "dropout-by-channel",
        "Dropout by channel",
        data,
        [
            labels("Channel", data["channel"]),
            counts("People who joined", data["joined"]),
            counts("Left early", data["left"], data["left"] / data["joined"]),
            counts("Sittings ended", data["sittings"]),
            counts("Abandoned", data["abandoned"], data["abandoned"] / data["sittings"]),
        ],
        "Those who left early stopped, went idle or abandoned most of their texts. Readers choose their "
        "channel, so a difference between channels may come from who the readers are.",
    )


def _outcomes(findings: Findings) -> Iterator[ReportTable]:
    outcomes = list(findings.dataset.question_kind.outcomes)
    tally = findings.answers.groupby(["system", "outcome"]).size().unstack(fill_value=0)
    systems = [system for system in findings.systems if system in tally.index]
    tally = tally.reindex(index=systems, columns=outcomes, fill_value=0)
    # Right and wrong alone would only repeat the scores.
    if len(given := [outcome for outcome in outcomes if tally[outcome].any()]) < 3:
        return
    answers = tally.sum(axis="columns")
    shares = {name.replace("_", " ").capitalize(): tally[name] / answers for name in given}
    yield ReportTable(
        "answer-outcomes",
        "How the answers split",
        tally.assign(answers=answers).reset_index(),
        [
            labels("System", tally.index),
            *(numbers(name, shares[name], lambda share: percent(share, 1)) for name in shares),
            counts("Answers", answers),
        ],
        "“Unclear” blames the translation, and “skills” the reader's own command of the language. "
        "“Timeout” is no answer. Every answer counts equally here, and in the scores every sitting does.",
    )


def _time(findings: Findings) -> Iterator[ReportTable]:
    sittings = scoring.scored(findings.sittings)
    if len(findings.answers):
        # Those who only rate have less to do, and another limit.
        sittings = sittings[sittings["sitting"].isin(findings.comprehension.scores["sitting"])]
    each = sittings.assign(used=sittings["seconds"] / sittings["limit_seconds"]).groupby("system")
    times = {
        "reading_seconds": ("Reading", each["reading_seconds"].median()),
        "answer_seconds": ("Each answer", findings.answers.groupby("system")["seconds"].median()),
        "seconds": ("In all", each["seconds"].median()),
        "share_of_limit": ("Of the limit", each["used"].median()),
    }
    medians = pd.DataFrame(
        {name: median for name, (_, median) in times.items()}, list(findings.systems), dtype=float
    )
    medians = medians.dropna(how="all").dropna(how="all", axis="columns")
    if medians.empty:
        return
    columns = (
        numbers(times[name][0], medians[name], duration if "seconds" in name else percent)
        for name in medians.columns
    )
    yield ReportTable(
        "time-taken",
        "Time taken, by system",
        medians.reset_index(names="system"),
        [labels("System", medians.index), *columns],
        "Medians over the scored sittings, not adjusted for texts. "
        "Readers can scroll back, so answering includes rereading.",
    )

"""Who took part, who dropped out, and who was left out."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from analysis.data import scoring
from analysis.data.dataset import Dataset, headcount
from analysis.findings.findings import Findings
from analysis.formatting.names import kept_apart, listed
from analysis.prose.method import LEFT_OUT, NOTHING_TO_SCORE
from analysis.report.blocks import Block, Paragraph, ReportTable
from analysis.report.tables import counts, labels
from content.model.settings import Proficiency
from content.text.languages import language_name
from content.text.phrases import counted

_FLAGS = {
    "fast": "implausibly fast",
    "same_ratings": "identical ratings",
    "outage": "met an outage",
    "translator": "used a translator",
    "shared_id": "shared outside id",
    "translated": "the browser translated the page",
    "hidden": "the page was long hidden",
}
_ERASED = "Erased by the reader"
_ENDINGS = {
    "finished": "Finished",
    "incomplete": "Reached the end, but abandoned most texts",
    "reading": "Still reading",
    "enrolling": "Not yet begun",
    "screened_out": "Below the language level",
    "already_read": "Had met the texts before",
    "full": "Came when the study was full",
    "failed_check": "Failed an attention check",
    "stopped": "Chose to stop",
    "idle": "Went idle",
}


def blocks(findings: Findings) -> Iterator[Block]:
    dataset = findings.dataset
    people = dataset.participants[dataset.participants["pilot"] == 0]
    yield Paragraph(_summary(findings, people))
    if len(findings.sittings) or dataset.erased_by_system:
        yield _sittings(findings)
    yield from _endings(people)
    yield from _profile(findings, people)
    yield from _decisions(dataset)


def _summary(findings: Findings, people: pd.DataFrame) -> str:
    dataset, scored = findings.dataset, scoring.scored(findings.sittings)
    everyone = headcount(people, "participant")
    joined = f"The table has {everyone}" if _from_elsewhere(dataset) else f"{everyone} joined"
    planned = f", of {dataset.planned_sittings:,} planned" if dataset.planned_sittings else ""
    text = (
        f"{joined}, and {scored['participant'].nunique():,} had a sitting scored: "
        f"{counted(len(scored), 'sitting')} in all{planned}."
    )
    sizes = dataset.sittings["kind"].value_counts()
    if others := [counted(sizes[kind], f"{kind} sitting") for kind in ("control", "pilot") if kind in sizes]:
        text += f" Outside the comparison: {listed(others)}."
    if _from_elsewhere(dataset):
        text += " Anyone who left without a row in the table is unknown to this report."
    if erased := dataset.erased_by_system.total():
        text += f" Besides these, readers who erased their data had begun {counted(erased, 'more sitting')}."
    return text


def _from_elsewhere(dataset: Dataset) -> bool:
    """Only the bot knows what became of each participant."""
    return len(dataset.participants) > 0 and bool((dataset.participants["status"] == "").all())


def _sittings(findings: Findings) -> ReportTable:
    sittings = findings.sittings
    unscored, abandoned = sittings["scored"] == 0, findings.abandoned
    cut_short, stopped = ~unscored & (sittings["status"] == "timeout"), sittings["stopped"] == 1
    raised = sittings["flags"].drop_duplicates()
    marks = {
        "Begun": pd.Series(True, index=sittings.index),
        "Scored": ~unscored,
        "Abandoned": abandoned,
        _ERASED: pd.Series(False, index=sittings.index),
        "Under way": scoring.under_way(sittings),
        **{
            f"Left out: {why}": ~abandoned & sittings["left_out"].isin([code])
            for code, why in LEFT_OUT.items()
        },
        f"Scored, but {NOTHING_TO_SCORE}": ~unscored & ~findings.compared,
        "Scored, but ran out of time": cut_short & ~stopped,
        "Scored, but ended by /stop": cut_short & stopped,
        **{
            f"Scored, but {why}": ~unscored & sittings["flags"].isin(raised[raised.str.contains(code)])
            for code, why in _FLAGS.items()
        },
        "Of all these, ended by /stop": stopped,
        "Of all these, with the clock paused": sittings["refunded_seconds"] > 0,
    }
    tally = pd.DataFrame(marks).groupby(sittings["system"]).sum().reindex(findings.systems, fill_value=0)
    erased = findings.dataset.erased_by_system
    tally[_ERASED] = [erased[system] for system in findings.systems]
    tally["Begun"] += tally[_ERASED]
    always = ["Scored"] if _from_elsewhere(findings.dataset) else ["Scored", "Abandoned"]
    tally = tally.loc[:, tally.any() | tally.columns.isin(always)].T
    tally = tally.rename(columns=kept_apart(findings.systems, ["All", "sittings", "simulated"]))
    tally["All"] = tally.sum(axis="columns")
    systems = (counts(str(name), own, [0, *own.iloc[1:] / own.iloc[0]]) for name, own in tally.items())
    return ReportTable(
        "sittings-by-system",
        "What became of every sitting",
        tally.reset_index(names="sittings"),
        [labels("Sittings", tally.index), *systems],
        "Percentages are of the sittings begun. A bad translation may drive readers away, and those who stay "
        "then flatter it.",
    )


def _endings(people: pd.DataFrame) -> Iterator[ReportTable]:
    endings = people["status"].value_counts().reindex(list(_ENDINGS)).dropna().rename(_ENDINGS)
    left_out = people["left_out"].value_counts().reindex(list(LEFT_OUT)).dropna()
    if endings.empty:
        return
    left_out = left_out.rename(lambda code: f"Of all these, left out: {LEFT_OUT[code]}")
    rows = pd.concat([endings, left_out]).astype(int)
    data = rows.rename_axis("status").reset_index(name="participants")
    columns = [labels("Status", rows.index), counts("People", rows, rows / len(people))]
    yield ReportTable("participant-endings", "What became of every participant", data, columns)


def _profile(findings: Findings, people: pd.DataFrame) -> Iterator[ReportTable]:
    study, sittings = findings.dataset.study, findings.sittings
    readers = people[people["participant"].isin(sittings.loc[sittings["scored"] == 1, "participant"])]
    levels = [level.value for level in Proficiency]
    asked = {
        name: (f"Level in {language_name(name.removeprefix('proficiency_'))}", levels)
        for name in people.columns
        if name.startswith("proficiency_")
    }
    # Free text may name someone, and the report gets passed around.
    for intake in study.settings.intake if study else ():
        if intake.options and not intake.is_personal and f"intake_{intake.id}" in people:
            asked[f"intake_{intake.id}"] = (intake.question, list(intake.options))
    rows = [
        (question, reply, count)
        for name, (question, replies) in asked.items()
        for reply in replies
        if (count := int((readers[name] == reply).sum()))
    ]
    if rows:
        data = pd.DataFrame(rows, columns=["question", "reply", "readers"])
        first = data["question"].where(~data["question"].duplicated(), "")
        columns = [labels("Asked", first), labels("Reply", data["reply"]), counts("Readers", data["readers"])]
        yield ReportTable("reader-profile", "The readers whose sittings are scored", data, columns)


def _decisions(dataset: Dataset) -> Iterator[ReportTable]:
    if dataset.decisions:
        data = pd.DataFrame(map(asdict, dataset.decisions))
        columns = [labels(name.capitalize(), data[name]) for name in data.columns]
        yield ReportTable("researcher-decisions", "Exclusions and corrections", data, columns)

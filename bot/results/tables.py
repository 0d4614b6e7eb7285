"""From stored rows to the tables that reports and exports are made of."""

import json
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data import codebook
from analysis.data.dataset import Correction, Dataset, Opening, Standing
from analysis.data.grading import NO_OPTION, grade, unreviewed
from analysis.data.review import with_judgements
from analysis.data.scoring import QUESTION, on_content, questions_by_id
from bot.conversation.cards import completion_code
from bot.conversation.judging import SAME_RATINGS_TEXTS
from bot.conversation.outside_ids import first_arrivals
from bot.conversation.records import MAIN, LeftOut, Reply, Status
from bot.conversation.world import StudyState
from bot.store.disclosures import Seen
from bot.store.extract import Extract
from content.model.counting import SittingStatus
from content.model.study import NO_TEXT, Study
from content.model.timing import FASTEST_WORDS_A_MINUTE, words
from content.questions.multiple_choice import LETTERS
from content.revisions import ChangeKind, differences, new_systems
from content.text.phrases import first_few, quoted

LONG_HIDDEN_SECONDS = 30
_SITTING = ["enrolment", "number"]
_RESPONSE = ["version", "text", "language", "question", "reply", "option", "typed"]
# The arrival that got furthest speaks for the participant.
_FURTHEST_FIRST = (
    *(Status.FINISHED, Status.FAILED_CHECK, Status.INCOMPLETE, Status.READING, Status.IDLE, Status.STOPPED),
    *(Status.SCREENED_OUT, Status.FULL, Status.ENROLLING, Status.ALREADY_READ),
)


def dataset(rows: Extract) -> Dataset:
    state, sittings = rows.state, _sittings(rows)
    answers = _answers(rows, sittings)
    sittings["score"] = on_content(answers).groupby("row")["correct"].mean()
    first = rows.editions[state.first_version] if state.opened_at is not None else None
    ratings = rows.ratings.merge(sittings.drop(columns="seconds"), on=_SITTING)
    graded = Dataset(
        name=state.name,
        answers=answers[_columns_of(rows)],
        sittings=sittings[list(codebook.SITTINGS)],
        ratings=ratings[list(codebook.RATINGS)],
        participants=_participants(rows),
        standing=standing(state, rows.seen),
        study=state.study,
        planned_sittings=state.planned_sittings,
        decisions=tuple(Correction(entry.action, entry.subject, entry.reason) for entry in rows.decisions),
        erased=rows.erased,
        opening=opening(first, state.study, replanned=state.replanned) if first else None,
        looks=tuple(
            replace(look, seen=tuple(id for round, id in rows.looked_at if round == look.round))
            for look in state.race.looks
        ),
    )
    return with_judgements(graded, rows.judgements)


def opening(first: Study, current: Study, *, replanned: bool) -> Opening:
    """`replanned` also tells of a plan that was changed and then changed back."""
    added, changes = new_systems(first, current), differences(first, current)
    departures = [f"The system {quoted(system)} was added." for system in added]
    if plan := [str(change) for change in changes if change.kind is ChangeKind.PLAN]:
        departures.append(f"The plan was changed ({'; '.join(plan)}).")
    elif replanned and not added:
        departures.append("The plan was changed, and later changed back.")
    if keys := [str(change) for change in changes if change.kind is ChangeKind.KEY]:
        departures.append(f"Keys were corrected ({first_few(keys, '; ', most=10)}).")
    other = []
    for change in changes:
        # The reference is not ranked, and the control's size is part of when the study stops.
        if change.kind is ChangeKind.TASK or change.subject in ("reference", "no_text_readers"):
            departures.append(f"The study was changed ({change}).")
        elif change.kind is ChangeKind.HARMLESS:
            # Only the subject: exports are published, and a value may be a contact or a completion code.
            other.append(change.subject)
    return Opening(first.digest, tuple(departures), tuple(other))


def latest_pilot(rows: Extract) -> Dataset:
    """Only the last pilot, with the study as its readers saw it."""
    enrolments = rows.enrolments[rows.enrolments["round"] == rows.state.pilot]
    seen = rows.editions[enrolments["version"].iloc[0]] if len(enrolments) else rows.state.study
    return replace(dataset(replace(rows, enrolments=enrolments, erased={})), study=seen, opening=None)


def standing(state: StudyState, seen: Seen) -> Standing:
    if not state.settled:
        return Standing.RUNNING
    if seen is Seen.BEFORE_REOPENING:
        # The ordinary test has been used once, so it cannot be again.
        return Standing.EXTENDED
    if state.reached_plan:
        return Standing.REACHED_PLAN
    if seen is not Seen.WHILE_OPEN:
        return Standing.CLOSED_UNSEEN
    if state.replanned:
        return Standing.EXTENDED
    has_plan = state.planned_sittings or state.study.settings.closes_at
    return Standing.CLOSED_EARLY if has_plan else Standing.NO_PLAN


def payments(rows: Extract) -> pd.DataFrame:
    """Who is owed what. It has no pseudonym, time or order that would lead to their answers."""
    codes = {status.value: completion_code(status, rows.state.study) for status in Status}
    too_fast = rows.sittings.groupby("enrolment")["too_fast"].sum()
    begun = rows.sittings[rows.sittings["status"] != SittingStatus.ABANDONED].groupby("enrolment").size()
    ids, personal = rows.enrolments["enrolment"], _intake(rows, personal=True)
    arrivals = _with_participants(rows.enrolments).assign(
        **personal,
        texts=ids.map(begun).fillna(0).astype(int),
        too_fast=ids.map(too_fast).fillna(0).astype(int),
    )
    people = _one_row_each(arrivals, ["texts", "too_fast"], ["session_id", *personal])
    came_again = people["shared_id"] & (people["status"] == Status.ALREADY_READ)
    table = people[["outside_id", *personal, "status"]].assign(
        completion=people["status"].map(codes).mask(came_again, ""),
        texts=people["texts"],
        pilot=(people["round"] > MAIN).astype(int),
        shared_id=people["shared_id"].astype(int),
        simulated=people["simulated"],
        too_fast=people["too_fast"],
        session_id=people["session_id"],
        ended_early=people["ended_early"],
    )
    return table.sort_values(list(table.columns), ignore_index=True)


def _sittings(rows: Extract) -> pd.DataFrame:
    people = _with_participants(rows.enrolments).drop(columns=["status", "consent"])
    table = rows.sittings.merge(people, on="enrolment")
    pilot, control = table["round"] > MAIN, table["system"] == NO_TEXT
    sources = {text.id: text.source_language for study in rows.editions.values() for text in study.texts}
    sources |= {text.id: text.source_language for text in rows.state.study.texts}
    levels = {stored: json.loads(stored) for stored in table["proficiency"].unique()}
    table["version"] = table["version"].where(pilot, rows.state.edition.version)
    table["left_out"] = table["left_out"].mask(
        (table["left_out"] == "") & (table["too_fast"] == 1), LeftOut.TOO_FAST.value
    )
    return table.assign(
        row=table.index,
        study=rows.state.name,
        sitting=table["pseudonym"] + "-" + (table["number"] + 1).astype("str"),
        source_language=table["text"].map(sources).astype("str"),
        kind=pd.array(np.select([pilot, control], ["pilot", "control"], "main"), dtype="str"),
        scored=((table["counts"] == 1) & ~pilot & ~control).astype(int),
        flags=_flags(rows, table),
        proficiency=pd.array(
            [levels[stored].get(code, "") for stored, code in _columns(table, "proficiency", "language")],
            dtype="str",
        ),
        started_at=_iso(table["started_at"]),
        reading_seconds=table["reading_seconds"].round(3),
        seconds=table["seconds"].round(3),
        refunded_seconds=table["refunded"].round(3),
    )


def _flags(rows: Extract, table: pd.DataFrame) -> "pd.Series[str]":
    lengths: dict[tuple[Any, ...], float] = {
        (version, *cell): words(translation)
        for version, study in rows.editions.items()
        for cell, translation in study.cells.items()
    }
    length = np.array(
        [lengths.get(key, 0) for key in _columns(table, "version", "text", "language", "system")]
    )
    ratings = rows.ratings.groupby("enrolment").agg(texts=("number", "nunique"), values=("rating", "nunique"))
    same = ratings.index[(ratings["texts"] >= SAME_RATINGS_TEXTS) & (ratings["values"] == 1)]
    # The whole sitting's time, since some go to the questions first and scroll back to read.
    hurried = (table["seconds"] + table["refunded"].fillna(0)) * FASTEST_WORDS_A_MINUTE < 60 * length
    raised = {
        # This also marks sittings that are scored because the study's guards against speed are off.
        "fast": (table["too_fast"] == 1)
        | (hurried & (table["status"] == SittingStatus.FINISHED) & (table["simulated"] == 0)),
        "same_ratings": table["enrolment"].isin(same),
        "outage": table["outage"] == 1,
        "translator": table["used_translator"] == 1,
        "shared_id": table["shared_id"],
        "translated": table["translated"] == 1,
        "hidden": table["hidden"] >= LONG_HIDDEN_SECONDS,
    }
    flags = pd.Series("", index=table.index, dtype="str")
    for name, where in raised.items():
        flags[where] += f"{name} "
    return flags.str.strip()


def _answers(rows: Extract, sittings: pd.DataFrame) -> pd.DataFrame:
    ended = sittings.loc[sittings["status"] != SittingStatus.RUNNING]
    own = ["study", "participant", "sitting", "text", "language", "system", "scored", "kind", "simulated"]
    table = rows.answers.merge(ended[[*_SITTING, "row", "version", *own]], on=_SITTING)
    alike = table.groupby(_RESPONSE, sort=False, dropna=False).ngroup()
    grades = _grades(rows, table.loc[~alike.duplicated(), _RESPONSE]).iloc[alike].set_axis(table.index)
    return table.join(grades).assign(
        first_correct=grades["first_correct"].where(table["kind"] != "pilot", grades["correct"]),
        letter=table["letter"].map(dict(enumerate(LETTERS))).fillna("").astype("str"),
        seconds=table["seconds"].round(3),
    )


def _grades(rows: Extract, stored: pd.DataFrame) -> pd.DataFrame:
    """A pilot's answers go by the version that it read, and all others by the current one."""
    outcomes = {Reply.OPTION.value: "", Reply.TYPED.value: "", Reply.STOPPED.value: "timeout"}
    responses = stored.assign(
        key="",
        option=stored["option"].fillna(NO_OPTION).astype(int),
        answer=stored["typed"],
        outcome=stored["reply"].replace(outcomes),
    )
    parts = (grade(responses[stored["version"] == n], study) for n, study in rows.editions.items())
    grades = pd.concat(parts).sort_index()
    first_correct = grades["correct"].copy()
    if (first := rows.state.first_version) != (current := rows.state.edition.version):
        was_asked = _among(questions_by_id(rows.editions[first]), stored, *QUESTION)
        earlier = responses[was_asked & (stored["version"] == current)]
        first_correct[earlier.index] = grade(earlier, rows.editions[first])["correct"]
    grades = grades.assign(
        first_correct=first_correct,
        excluded=_among(rows.state.excluded_questions, stored, "text", "question").astype(int),
        stopped=(stored["reply"] == Reply.STOPPED).astype(int),
        judged_by="",
    )
    return grades.assign(unreviewed=unreviewed(grades.filter(_columns_of(rows))))


def _columns_of(rows: Extract) -> list[str]:
    return [*codebook.ANSWERS, *rows.state.study.question_kind.columns]


def _among(wanted: Container[tuple[Any, ...]], table: pd.DataFrame, *names: str) -> NDArray[np.bool_]:
    return np.array([cells in wanted for cells in _columns(table, *names)], bool)


def _participants(rows: Extract) -> pd.DataFrame:
    begun = rows.enrolments["enrolment"].map(rows.sittings.groupby("enrolment").size()).fillna(0).astype(int)
    arrivals = _with_participants(rows.enrolments).assign(sittings=begun)
    people = _one_row_each(arrivals, ["sittings", "waited"], [])
    # Each sitting says whether it is left out. A participant is, only if all of theirs are.
    counted = arrivals.loc[(arrivals["left_out"] == "") & (begun > 0), "participant"]
    table = people.assign(
        study=rows.state.name,
        pilot=(people["round"] > MAIN).astype(int),
        left_out=people["left_out"].mask(people["participant"].isin(counted), ""),
        consented_at=_iso(people["consented_at"]),
        used_translator=people["used_translator"].astype("Int64"),
        waited_seconds=people["waited"].round(3),
    )[list(codebook.PARTICIPANTS)]
    levels = {
        f"proficiency_{code}": _field(people["proficiency"], code) for code in rows.state.study.languages
    }
    replies = {name: given[people.index] for name, given in _intake(rows, personal=False).items()}
    return table.assign(**levels, **replies).reset_index(drop=True)


def _with_participants(arrivals: pd.DataFrame) -> pd.DataFrame:
    """All who came to a round with one outside id are one `participant`, under the first one's pseudonym."""
    ids = zip(*(arrivals[name].tolist() for name in ("enrolment", "round", "outside_id")), strict=True)
    # /unlink leaves the first arrival in `same_as`.
    first = arrivals["same_as"].fillna(pd.Series(first_arrivals(ids), index=arrivals.index))
    return arrivals.assign(
        participant=first.map(arrivals.set_index("enrolment")["pseudonym"]).astype("str"),
        shared_id=(arrivals["shared_id"] == 1) | (first != arrivals["enrolment"]),
    )


def _one_row_each(arrivals: pd.DataFrame, summed: list[str], listed: list[str]) -> pd.DataFrame:
    """The columns `summed` are added up over a participant's arrivals. `listed` ones keep every value."""
    several = arrivals[arrivals["participant"].duplicated(keep=False)]
    furthest = several.sort_values(
        "status", key=lambda status: status.map(_FURTHEST_FIRST.index), kind="stable"
    )
    rows, grouped = furthest.drop_duplicates("participant"), several.groupby("participant")
    table = arrivals.drop(several.index.difference(rows.index))
    for name in summed:
        table.loc[rows.index, name] = rows["participant"].map(grouped[name].sum())
    for name in listed:
        values = {who: "; ".join(dict.fromkeys(filter(None, given))) for who, given in grouped[name]}
        table.loc[rows.index, name] = rows["participant"].map(values).astype("str")
    table.loc[rows.index, "shared_id"] = True
    return table


def _intake(rows: Extract, *, personal: bool) -> dict[str, "pd.Series[str]"]:
    """A question that was personal in any version stays so."""
    asked = [intake for study in rows.editions.values() for intake in study.settings.intake]
    private = {intake.id for intake in asked if intake.is_personal}
    return {
        f"intake_{intake.id}": _field(rows.enrolments["intake"], intake.id)
        for intake in asked
        if (intake.id in private) == personal
    }


def _field(stored: "pd.Series[str]", key: str) -> "pd.Series[str]":
    return stored.map({text: json.loads(text).get(key, "") for text in stored.unique()}).astype("str")


def _iso(times: "pd.Series[float]") -> "pd.Series[str]":
    stamps = np.datetime_as_string(times.to_numpy().astype("datetime64[s]"), timezone="UTC")
    return pd.Series(stamps, index=times.index, dtype="str")


def _columns(table: pd.DataFrame, *names: str) -> "zip[tuple[Any, ...]]":
    return zip(*(table[name].tolist() for name in names), strict=True)

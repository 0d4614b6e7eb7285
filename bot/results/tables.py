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
from analysis.data.scoring import CELL, ENDED, QUESTION, on_content, questions_by_id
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
_TIMES = ("seconds", "reading_seconds", "refunded_seconds")
_RESPONSE = ["version", "text", "language", "question", "reply", "option", "typed"]
_PAID_BY = (
    *("status", "completion", "texts", "pilot", "shared_id"),
    *("simulated", "too_fast", "session_id", "ended_early"),
)
# The arrival that got furthest speaks for the participant.
_FURTHEST_FIRST = (
    *(Status.FINISHED, Status.FAILED_CHECK, Status.INCOMPLETE, Status.READING, Status.IDLE, Status.STOPPED),
    *(Status.SCREENED_OUT, Status.FULL, Status.ENROLLING, Status.ALREADY_READ),
)


def dataset(rows: Extract) -> Dataset:
    state, arrivals = rows.state, _arrivals(rows)
    sittings = _sittings(rows, arrivals)
    answers = _answers(rows, sittings)
    sittings["score"] = on_content(answers).groupby("row")["correct"].mean()
    first = rows.editions[state.first_version] if state.opened_at is not None else None
    ratings = rows.ratings.merge(sittings.drop(columns="seconds"), on=_SITTING)
    graded = Dataset(
        name=state.name,
        answers=answers[_columns_of(rows)].round({"seconds": 3}),
        sittings=sittings[list(codebook.SITTINGS)].round(dict.fromkeys(_TIMES, 3)),
        ratings=ratings[list(codebook.RATINGS)],
        participants=_participants(rows, arrivals),
        standing=standing(state, rows.seen),
        study=state.study,
        planned_sittings=state.planned_sittings,
        decisions=tuple(Correction(*decision) for decision in rows.decisions),
        erased=rows.erased,
        opening=opening(first, state, rows.seen) if first else None,
        looks=tuple(
            replace(look, seen=tuple(id for round, id in rows.looked_at if round == look.round))
            for look in state.race.looks
        ),
    )
    return with_judgements(graded, rows.judgements)


def opening(first: Study, state: StudyState, seen: Seen) -> Opening:
    added, changes = new_systems(first, state.study), differences(first, state.study)
    departures = [f"The system {quoted(system)} was added." for system in added]
    if plan := [str(change) for change in changes if change.kind is ChangeKind.PLAN]:
        departures.append(f"The plan was changed ({'; '.join(plan)}).")
    elif state.replanned and not added:
        departures.append("The plan was changed, and later changed back.")
    if standing(state, seen) is Standing.CLOSED_UNSEEN and state.has_plan and not state.replanned:
        departures.append("The study was closed before its planned size or date, with no score seen.")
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
    return Standing.CLOSED_EARLY if state.has_plan else Standing.NO_PLAN


def payments(rows: Extract) -> pd.DataFrame:
    """Who is owed what. It has no pseudonym, time or order that would lead to their answers."""
    codes = {status.value: completion_code(status, rows.state.study) for status in Status}
    arrivals, personal = _arrivals(rows), _intake(rows, personal=True)
    people = _one_row_each(arrivals.assign(**personal), ["texts", "too_fast"], ["session_id", *personal])
    came_again = (people["shared_id"] == 1) & (people["status"] == Status.ALREADY_READ)
    people["completion"] = people["status"].map(codes).mask(came_again, "")
    table = people[["outside_id", *personal, *_PAID_BY]]
    return table.sort_values(list(table.columns), ignore_index=True)


def _sittings(rows: Extract, arrivals: pd.DataFrame) -> pd.DataFrame:
    table = rows.sittings.merge(arrivals.drop(columns=["status", "consent", "too_fast"]), on="enrolment")
    pilot, control = table["pilot"] == 1, table["system"] == NO_TEXT
    versions = (*rows.editions.values(), rows.state.study)
    sources = {text.id: text.source_language for study in versions for text in study.texts}
    levels = {stored: json.loads(stored) for stored in table["proficiency"].unique()}
    own_level = [levels[stored].get(code, "") for stored, code in _columns(table, "proficiency", "language")]
    table["version"] = table["version"].where(pilot, rows.state.edition.version)
    table.loc[(table["left_out"] == "") & (table["too_fast"] == 1), "left_out"] = LeftOut.TOO_FAST.value
    # /end cut these short, so they must not pass for readers who gave up.
    table.loc[table["cut_off"] == 1, "status"] = ENDED
    table.loc[(table["left_out"] == "") & (table["cut_off"] == 1), "left_out"] = ENDED
    return table.assign(
        row=table.index,
        sitting=table["pseudonym"] + "-" + (table["number"] + 1).astype("str"),
        source_language=table["text"].map(sources).astype("str"),
        kind=pd.array(np.select([pilot, control], ["pilot", "control"], "main"), dtype="str"),
        scored=((table["counts"] == 1) & ~pilot & ~control).astype(int),
        flags=_flags(rows, table),
        proficiency=pd.array(own_level, dtype="str"),
        started_at=_iso(table["started_at"]),
    )


def _flags(rows: Extract, table: pd.DataFrame) -> "pd.Series[str]":
    lengths: dict[tuple[Any, ...], float] = {
        (version, *cell): words(translation)
        for version, study in rows.editions.items()
        for cell, translation in study.cells.items()
    }
    length = np.array([lengths.get(key, 0) for key in _columns(table, "version", *CELL)])
    ratings = rows.ratings.groupby("enrolment").agg(texts=("number", "nunique"), values=("rating", "nunique"))
    same = ratings.index[(ratings["texts"] >= SAME_RATINGS_TEXTS) & (ratings["values"] == 1)]
    # The whole sitting's time, since some go to the questions first and scroll back to read.
    hurried = (table["seconds"] + table["refunded_seconds"].fillna(0)) * FASTEST_WORDS_A_MINUTE < 60 * length
    raised = {
        # This also marks sittings that are scored because the study's guards against speed are off.
        "fast": (table["too_fast"] == 1)
        | (hurried & (table["status"] == SittingStatus.FINISHED) & (table["simulated"] == 0)),
        "same_ratings": table["enrolment"].isin(same),
        "outage": table["outage"] == 1,
        "translator": table["used_translator"] == 1,
        "shared_id": table["shared_id"] == 1,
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


def _participants(rows: Extract, arrivals: pd.DataFrame) -> pd.DataFrame:
    people = _one_row_each(arrivals, ["sittings", "waited"], [])
    # Each sitting says whether it is left out. A participant is, only if all of theirs are.
    counted = arrivals.loc[(arrivals["left_out"] == "") & (arrivals["sittings"] > 0), "participant"]
    table = people.assign(
        left_out=people["left_out"].mask(people["participant"].isin(counted), ""),
        consented_at=_iso(people["consented_at"]),
        used_translator=people["used_translator"].astype("Int64"),
        waited_seconds=people["waited"].round(3),
    )[list(codebook.PARTICIPANTS)]
    for code in rows.state.study.languages:
        table[f"proficiency_{code}"] = _field(people["proficiency"], code)
    replies = {name: given[people.index] for name, given in _intake(rows, personal=False).items()}
    return table.assign(**replies).reset_index(drop=True)


def _arrivals(rows: Extract) -> pd.DataFrame:
    """All who came to a round with one outside id are one `participant`, under the first one's pseudonym."""
    arrivals = rows.enrolments
    earliest = first_arrivals(_columns(arrivals, "enrolment", "round", "outside_id"))
    # /unlink leaves the first arrival in `same_as`.
    first = arrivals["same_as"].fillna(pd.Series(earliest, index=arrivals.index))
    each = rows.sittings.assign(sittings=1, texts=rows.sittings["status"] != SittingStatus.ABANDONED)
    counts = each.groupby("enrolment")[["sittings", "texts", "too_fast"]].sum()
    return arrivals.join(counts.reindex(arrivals["enrolment"], fill_value=0), on="enrolment").assign(
        study=rows.state.name,
        participant=first.map(arrivals.set_index("enrolment")["pseudonym"]).astype("str"),
        pilot=(arrivals["round"] > MAIN).astype(int),
        shared_id=arrivals["shared_id"].mask(first != arrivals["enrolment"], 1),
    )


def _one_row_each(arrivals: pd.DataFrame, summed: list[str], listed: list[str]) -> pd.DataFrame:
    """The columns `summed` are added up over a participant's arrivals. `listed` ones keep every value."""
    several = arrivals["participant"].duplicated(keep=False)
    table, each = arrivals.copy(), arrivals[several].groupby("participant")
    table.loc[several, summed] = each[summed].transform("sum")
    for name in listed:
        table.loc[several, name] = each[name].transform(lambda given: "; ".join(filter(None, given.unique())))
    table.loc[several, "shared_id"] = 1
    furthest_first = table["status"].map(_FURTHEST_FIRST.index).argsort(kind="stable")
    return table.iloc[furthest_first].drop_duplicates("participant").sort_index()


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

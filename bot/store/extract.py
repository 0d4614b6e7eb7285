"""One study's rows at one moment, as they are stored. Addresses are never selected."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bot.conversation.records import MAIN
from bot.conversation.world import StudyState
from bot.store import disclosures, reviews, studies
from bot.store.disclosures import Seen
from bot.store.files import snapshot
from bot.store.researchers import CORRECT_KEY, EXCLUDE, INCLUDE
from bot.store.studies import chosen_study
from content.model.study import Cell, Study
from content.questions.review import Judgement

# For work that shows nobody a score of the main round, such as a pilot's report or a table for payments.
NO_SCORES = ""

_THEIRS = f"study = :study AND round >= {MAIN} AND consent IS NOT NULL"
_JOINED = f"JOIN enrolments e ON e.id = enrolment WHERE {_THEIRS}"
_ENROLMENTS = f"""SELECT e.id AS enrolment, pseudonym, round, version, simulated, status,
        outside_id, wording AS consent, consented_at, proficiency, intake, used_translator, left_out, waited,
        shared_id, same_as, session_id, ended_early, channel
    FROM enrolments e JOIN consents c ON c.id = consent WHERE {_THEIRS} ORDER BY e.id"""
_SITTINGS = f"""SELECT enrolment, number, text, language, system, measure, s.status, started_at,
        reading_seconds, seconds, limit_seconds, outage, refunded AS refunded_seconds, too_fast, stopped,
        stage, counts, hidden, translated, cut = 'stop' AND NOT stopped AS cut_off
    FROM sittings s {_JOINED} ORDER BY enrolment, number"""
_ANSWERS = f"""SELECT enrolment, sitting AS number, question, reply, option, letter, seconds, typed
    FROM answers a {_JOINED} ORDER BY enrolment, sitting, a.number"""
_RATINGS = f"""SELECT enrolment, sitting AS number, scale, rating, seconds
    FROM ratings r {_JOINED} ORDER BY enrolment, sitting, r.number"""
# Every other column holds text.
_WHOLE = ("enrolment", "number", "round", "version", "rating", "cut_off")
_FLAGS = ("simulated", "outage", "too_fast", "stopped", "shared_id", "counts", "translated", "ended_early")
_SECONDS = ("seconds", "reading_seconds", "limit_seconds", "refunded_seconds", "waited", "hidden")
_FLOATS = (*_SECONDS, "started_at", "consented_at", "option", "letter", "same_as", "used_translator")
_TYPES = dict.fromkeys((*_WHOLE, *_FLAGS), "int64") | dict.fromkeys(_FLOATS, "float64")


@dataclass(frozen=True)
class Extract:
    state: StudyState
    # The current version, the first one read, and each one under which someone enrolled.
    editions: dict[int, Study]
    enrolments: pd.DataFrame
    sittings: pd.DataFrame
    answers: pd.DataFrame
    ratings: pd.DataFrame
    # Each is an action, its subject and its reason.
    decisions: list[tuple[str, str, str]]
    erased: dict[Cell, int]
    judgements: dict[str, Judgement]
    # The round whose look first saw each sitting, with that sitting's id.
    looked_at: list[tuple[int, str]]
    seen: Seen


def extract(path: Path, name: str | None, purpose: str = "other") -> Extract:
    """The study's scores then count as seen, unless the `purpose` is NO_SCORES."""
    while True:
        with snapshot(path) as db:
            state = chosen_study(db, name, path)
            if purpose == NO_SCORES or not disclosures.unseen(db, state.name):
                return _rows(db, state)
        disclosures.record_at(path, state.name, purpose)


def _rows(db: sqlite3.Connection, state: StudyState) -> Extract:
    name = state.name
    enrolments = _table(db, _ENROLMENTS, name)
    editions = {state.edition.version: state.study}
    for version in {state.first_version, *enrolments["version"].tolist()} - set(editions):
        body = db.execute("SELECT body FROM editions WHERE study = ? AND version = ?", [name, version])
        editions[version] = Study.model_validate_json(body.fetchone()[0])
    decisions = db.execute(
        """SELECT action, subject, reason FROM actions
        WHERE study = ? AND action IN (?, ?, ?) AND subject != '' ORDER BY id""",
        [name, EXCLUDE, INCLUDE, CORRECT_KEY],
    )
    erased = db.execute("SELECT text, language, system, count FROM erased_sittings WHERE study = ?", [name])
    sittings, answers, ratings = (_table(db, sql, name) for sql in (_SITTINGS, _ANSWERS, _RATINGS))
    return Extract(
        *(state, editions, enrolments, sittings, answers, ratings),
        decisions=decisions.fetchall(),
        erased={Cell(*cell): count for *cell, count in erased},
        judgements=reviews.judgements_in(db.execute(reviews.JUDGEMENTS, [name])),
        looked_at=db.execute(studies.SEEN, [name]).fetchall(),
        seen=disclosures.seen(db, name),
    )


def _table(db: sqlite3.Connection, sql: str, study: str) -> pd.DataFrame:
    table = pd.read_sql(sql, db, params={"study": study})
    return table.astype({column: _TYPES.get(column, "str") for column in table.columns})

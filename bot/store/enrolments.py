"""Enrolments with their sittings, answers and ratings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from pydantic import TypeAdapter

from bot.conversation.outside_ids import Arrival, OutsideIds, id_key
from bot.conversation.records import MAIN, Enrolment, Sitting, Status
from bot.store.connection import Database, json_array
from content.allocation.occupancy import Occupancy, Reservation, Task
from content.model.counting import counts
from content.model.study import NO_TEXT, Cell


def _columns(record: type, but: Sequence[str], more: Sequence[str]) -> tuple[str, str]:
    """A column for each field of a record `but` some, and `more` columns; and a parameter named like each."""
    names = [*(field.name for field in fields(record) if field.name not in but), *more]
    return ", ".join(names), ", ".join(f":{name}" for name in names)


_COLUMNS, _VALUES = _columns(Enrolment, ["id", "consent", "sittings"], ["consented_at", *Reservation._fields])
_ENROLMENT = f"""INSERT INTO enrolments (id, person, consent, {_COLUMNS})
    VALUES (:id, (SELECT id FROM people WHERE address = :address),
        (SELECT id FROM consents WHERE wording = :wording), {_VALUES})
    ON CONFLICT DO UPDATE SET consent = excluded.consent, ({_COLUMNS}) = ({_VALUES})"""
_STORED_APART = ["cell", "task", "questions", "limit", "answers", "ratings"]
_PROGRESS, _PARAMETERS = _columns(Sitting, _STORED_APART, ["holds_cell", "counts"])
_SITTING = f"""INSERT INTO sittings
        (enrolment, number, text, language, system, measure, deals, limit_seconds, ended, {_PROGRESS})
    VALUES (:enrolment, :number, :text, :language, :system, :task, :questions, :limit, :ended, {_PARAMETERS})
    ON CONFLICT DO UPDATE SET ended = coalesce(ended, :ended), ({_PROGRESS}) = ({_PARAMETERS})"""
_ADAPTER = TypeAdapter(Enrolment)
_cached_json = lru_cache(maxsize=1024)(json.dumps)


async def save(db: Database, changes: Iterable[tuple[Enrolment | None, Enrolment, str]], now: float) -> None:
    """Each change is an enrolment as stored and as it is now. A new one needs its person's address too."""
    consents = []
    enrolments = []
    waits = []
    sittings = []
    answers = []
    ratings = []
    for old, new, address in changes:
        if new is old:
            continue
        if new.consent and not (old and old.consent):
            consents.append([new.consent.wording])
        # A whole row is slow to write, and during a sitting its only change is mostly the time waited.
        going_on = old and old.in_sitting and new.in_sitting and old.sittings[:-1] == new.sittings[:-1]
        if old and going_on and old.altered(waited=new.waited, sittings=new.sittings) == new:
            waits.append((new.waited, new.id))
        else:
            enrolments.append(_enrolment_row(new, address))
        for number, (sitting, was) in enumerate(zip_longest(new.sittings, old.sittings if old else ())):
            # The sittings of a reader who is left out depend on more than themselves.
            if old and was is sitting and not (old.left_out or new.left_out):
                continue
            sittings.append(_sitting_row(new, number, now))
            for place in range(len(was.answers) if was else 0, len(sitting.answers)):
                answers.append((new.id, number, place, *sitting.answers[place]))
            for place in range(len(was.ratings) if was else 0, len(sitting.ratings)):
                ratings.append((new.id, number, place, *sitting.ratings[place]))
    await db.run_many("INSERT OR IGNORE INTO consents (wording) VALUES (?)", consents)
    await db.run_many(_ENROLMENT, enrolments)
    await db.run_many("UPDATE enrolments SET waited = ? WHERE id = ?", waits)
    await db.run_many(_SITTING, sittings)
    await db.run_many("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", answers)
    await db.run_many("INSERT INTO ratings VALUES (?, ?, ?, ?, ?, ?)", ratings)


def _enrolment_row(enrolment: Enrolment, address: str) -> dict[str, object]:
    wording, consented_at = enrolment.consent or (None, None)
    return dict(
        vars(enrolment) | enrolment.reservation._asdict(),
        address=address,
        wording=wording,
        consented_at=consented_at,
        proficiency=json.dumps(enrolment.proficiency),
        intake=json.dumps(enrolment.intake),
        previewed=enrolment.previewed and json.dumps(enrolment.previewed),
        languages=" ".join(enrolment.languages),
    )


def _sitting_row(enrolment: Enrolment, number: int, now: float) -> dict[str, object]:
    sitting = enrolment.sittings[number]
    return dict(
        vars(sitting) | sitting.cell._asdict(),
        enrolment=enrolment.id,
        number=number,
        questions=_cached_json(sitting.questions),
        scales=" ".join(sitting.scales),
        ended=None if sitting.running else now,
        holds_cell=enrolment.holds_cell(sitting),
        counts=counts(sitting.status, enrolment.why_left_out(sitting)),
    )


async def delete(db: Database, gone: Sequence[Enrolment]) -> None:
    await db.run_many("DELETE FROM enrolments WHERE id = ?", [[one.id] for one in gone])
    named = [[one.pseudonym] for one in gone if one.consent]
    await db.run_many("UPDATE actions SET subject = '', reason = '' WHERE subject = ?", named)


class ListedReader(NamedTuple):
    id: int
    pseudonym: str
    outside_id: str
    status: str
    consented: bool
    excluded: bool
    first_arrival: int

    @property
    def participant(self) -> str | int:
        """The same for all who came with one outside id, even after that was removed."""
        return (self.outside_id and id_key(self.outside_id)) or self.first_arrival


async def arrivals(db: Database, study: str, *, everyone: bool) -> list[ListedReader]:
    """In order. With `everyone`, pilots' readers too, and those who have not consented."""
    sql = """SELECT id, pseudonym, outside_id, status, consent NOT NULL, excluded, coalesce(same_as, id)
        FROM enrolments
        WHERE study = ?1 AND iif(?3, round >= ?2, round = ?2 AND consent NOT NULL) ORDER BY id"""
    return [ListedReader(*row) for row in await db.rows(sql, study, MAIN, everyone)]


async def who_read(db: Database, texts: Iterable[str]) -> set[int]:
    """The ids of the enrolments, in any study, that have a sitting on a text of one of these names."""
    sql = "SELECT DISTINCT enrolment FROM sittings WHERE text IN (SELECT value FROM json_each(?))"
    return {id for (id,) in await db.rows(sql, json_array(texts))}


async def with_ids(db: Database, ids: Iterable[int]) -> list[Enrolment]:
    return [enrolment for _, enrolment in await load(db, "e.id", ids)]


async def last_id(db: Database) -> int:
    return int(await db.value("SELECT coalesce(max(id), 0) FROM enrolments"))


async def occupancy(db: Database) -> defaultdict[tuple[str, int], Occupancy]:
    found: defaultdict[tuple[str, int], Occupancy] = defaultdict(Occupancy)
    reservations = """SELECT study, round, languages, count(*), seat, promised, unsettled, busy
        FROM enrolments GROUP BY study, round, languages, seat, promised, unsettled, busy"""
    for study, round, languages, count, *reserved in await db.rows(reservations):
        found[study, round].add_reservation(Reservation(*reserved), tuple(languages.split()), count)
    cells = """SELECT study, round, measure, stage, count(*), sum(counts AND system != ?),
            text, language, system
        FROM sittings JOIN enrolments ON id = enrolment WHERE holds_cell
        GROUP BY text, system, language, measure, study, round, stage"""
    for study, round, measure, stage, count, scored, *cell in await db.rows(cells, NO_TEXT):
        found[study, round].add_sitting(Cell(*cell), Task(measure), count, stage)
        found[study, round].scored += scored
    return found


async def withdrawals(db: Database) -> set[tuple[bytes, str]]:
    return {(reader, study) for reader, study in await db.rows("SELECT * FROM withdrawals")}


async def outside_ids(db: Database, key: bytes) -> OutsideIds:
    found = OutsideIds(key)
    found.withdrawn = await withdrawals(db)
    sql = """SELECT study, outside_id, id, round, e.status, seat,
            json_group_array(text) FILTER (WHERE text NOT NULL),
            json_group_array(system) FILTER (WHERE text NOT NULL)
        FROM enrolments e LEFT JOIN sittings ON enrolment = id
        WHERE outside_id != '' AND consent NOT NULL AND round >= ? GROUP BY id"""
    for study, outside_id, id, round, status, seat, *read in await db.rows(sql, MAIN):
        texts, systems = (tuple(json.loads(names)) for names in read)
        found.add(study, outside_id, Arrival(id, round, Status(status), bool(seat), texts, systems))
    return found


async def load(db: Database, column: str, values: Iterable[int]) -> list[tuple[int, Enrolment]]:
    """Those that have one of these values in a column, in order, each with the id of its person."""
    sql = f"""SELECT e.*, wording FROM enrolments e LEFT JOIN consents c ON c.id = consent
        WHERE {column} IN (SELECT value FROM json_each(?))"""
    found = {row["id"]: row for row in await db.records(f"{sql} ORDER BY e.id", json_array(values))}
    if not found:
        return []
    for row in found.values():
        row |= {name: json.loads(row[name] or "null") for name in ("proficiency", "intake", "previewed")}
        row.update(consent=row["wording"] and (row["wording"], row["consented_at"]), sittings=[])
        row.update(languages=row["languages"].split())
    theirs, ids = "WHERE enrolment IN (SELECT value FROM json_each(?)) ORDER BY 1, 2", json_array(found)
    for row in await db.records(f"SELECT * FROM sittings {theirs}", ids):
        row.update(cell=[row[name] for name in Cell._fields], task=row["measure"], limit=row["limit_seconds"])
        row.update(questions=json.loads(row["deals"]), scales=row["scales"].split(), answers=[], ratings=[])
        found[row["enrolment"]]["sittings"].append(row)
    for table in ("answers", "ratings"):
        for id, number, _, *given in await db.rows(f"SELECT * FROM {table} {theirs}, 3", ids):
            found[id]["sittings"][number][table].append(given)
    return [(row["person"], _ADAPTER.validate_python(row)) for row in found.values()]

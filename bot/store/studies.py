"""Studies: every version that was stored, where each one stands, and what a race's looks saw."""

import json
import sqlite3
from pathlib import Path
from zlib import crc32

from pydantic import TypeAdapter

from bot.conversation.records import MAIN
from bot.conversation.world import Edition, Phase, StudyState
from bot.store import disclosures, people
from bot.store.connection import Database, Row, json_array
from content.allocation.allocator import Stage
from content.model.race import Look, Race
from content.model.settings import Settings
from content.model.study import Study
from content.problems import Refusal

STATES = "SELECT s.*, body FROM studies s JOIN editions e ON study = name AND e.version = s.version"
_RACE = TypeAdapter(Race)
# As the export spells it.
_SITTING_ID = "pseudonym || '-' || (number + 1)"
SEEN = f"""SELECT s.round, {_SITTING_ID} FROM seen_sittings s JOIN enrolments ON id = enrolment
    WHERE study = ? ORDER BY 2"""


def state_from(row: Row) -> StudyState:
    _, version, phase, pilot, pilot_size, opened_at, planned, first, reached, replanned, settled = row[:11]
    excluded, unlinked, stage, retired, race, body = row[11:]
    return StudyState(
        Edition(Study.model_validate_json(body), version),
        *(Phase(phase), pilot, pilot_size, opened_at, planned, first),
        *(bool(reached), bool(replanned), bool(settled)),
        frozenset((text, question) for text, question in json.loads(excluded)),
        unlinked=bool(unlinked),
        stage=Stage(stage, frozenset(json.loads(retired))),
        race=_RACE.validate_json(race),
    )


def stored(db: sqlite3.Connection, name: str | None = None) -> list[StudyState]:
    """The one of this name, or else all. The newest come first."""
    rows = db.execute(f"{STATES} WHERE name = coalesce(?, name) ORDER BY s.rowid DESC", [name])
    return list(map(state_from, rows))


async def load(db: Database) -> dict[str, StudyState]:
    return {row[0]: state_from(row) for row in await db.rows(STATES + " ORDER BY s.rowid")}


async def add_edition(db: Database, study: Study) -> Edition:
    sql = """INSERT INTO editions SELECT ?1, coalesce(max(version), 0) + 1, ?2 FROM editions WHERE study = ?1
        RETURNING version"""
    return Edition(study, await db.value(sql, study.name, study.model_dump_json()))


async def drop_edition(db: Database, edition: Edition) -> None:
    await db.run("DELETE FROM editions WHERE study = ? AND version = ?", edition.study.name, edition.version)


async def newest_edition(db: Database, study: str) -> Edition:
    sql = "SELECT version, body FROM editions WHERE study = ? ORDER BY version DESC LIMIT 1"
    version, body = (await db.rows(sql, study))[0]
    return Edition(Study.model_validate_json(body), version)


async def save(db: Database, state: StudyState) -> None:
    await db.run(
        """INSERT INTO studies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
        ON CONFLICT DO UPDATE SET version = ?2, phase = ?3, pilot = ?4, pilot_size = ?5, opened_at = ?6,
            planned_sittings = ?7, first_version = ?8, reached_plan = ?9, replanned = ?10, settled = ?11,
            excluded_questions = ?12, unlinked = ?13, stage = ?14, retired = ?15, race = ?16""",
        *(state.name, state.edition.version, state.phase, state.pilot, state.pilot_size, state.opened_at),
        *(state.planned_sittings, state.first_version, state.reached_plan, state.replanned, state.settled),
        json.dumps(sorted(state.excluded_questions)),
        *(state.unlinked, state.stage.number, json.dumps(sorted(state.stage.retired))),
        _RACE.dump_json(state.race, exclude_defaults=True).decode(),
    )


async def delete(db: Database, study: str) -> None:
    """The texts that people met stay on record, so that the same texts are not given to them again."""
    await people.end_conversations(db, study)
    await db.run("DELETE FROM enrolments WHERE study = ?", study)
    await db.run(
        """DELETE FROM people WHERE language = ''
        AND id NOT IN (SELECT person FROM enrolments WHERE person IS NOT NULL)"""
    )
    await db.run("DELETE FROM studies WHERE name = ?", study)
    for table in ("editions", "withdrawals", "erased_sittings"):
        await db.run(f"DELETE FROM {table} WHERE study = ?", study)
    # A later study of this name must not inherit its exclusions.
    await db.run("UPDATE actions SET study = study || ' (deleted)' WHERE study = ?", study)


async def personal_intake_ids(db: Database, study: str) -> set[str]:
    """A question that was personal in any version in use stays so. An upload that was cancelled is none."""
    sql = """SELECT json_extract(body, '$.settings') FROM editions WHERE study = ?1 AND version IN (
        SELECT version FROM enrolments WHERE study = ?1 AND round >= ?2
        UNION SELECT version FROM studies WHERE name = ?1
        UNION SELECT first_version FROM studies WHERE name = ?1)"""
    versions = [Settings.model_validate_json(row[0]) for row in await db.rows(sql, study, MAIN)]
    return {intake.id for settings in versions for intake in settings.intake if intake.is_personal}


async def has_personal_data(db: Database, study: str) -> bool:
    sql = """SELECT 1 FROM enrolments WHERE study = ? AND (outside_id != '' OR EXISTS (
        SELECT 1 FROM json_each(intake) WHERE value != '' AND key IN (SELECT value FROM json_each(?))))
        LIMIT 1"""
    return bool(await db.value(sql, study, json_array(await personal_intake_ids(db, study))))


async def count_consented(db: Database, study: str) -> int:
    """Pilots' readers too."""
    sql = "SELECT count(*) FROM enrolments WHERE study = ? AND round >= ? AND consent IS NOT NULL"
    return int(await db.value(sql, study, MAIN))


async def has_sittings(db: Database, study: str) -> bool:
    """Outside pilots and previews."""
    sql = "SELECT 1 FROM enrolments WHERE study = ? AND round = ? AND quota > 0 LIMIT 1"
    return bool(await db.value(sql, study, MAIN))


def chosen_study(db: sqlite3.Connection, name: str | None, path: Path) -> StudyState:
    """`name` can be None if the database holds only one study."""
    names = [row[0] for row in db.execute("SELECT name FROM studies ORDER BY name")]
    if not names:
        raise Refusal(f"{path} holds no study yet. Add one with `matura run STUDY`.")
    if name is None and len(names) > 1:
        raise Refusal(f"{path} holds several studies. Name one: {', '.join(names)}.")
    if name is not None and name not in names:
        raise Refusal(f'{path} holds no study named "{name}". It holds: {", ".join(names)}.')
    return stored(db, name)[0]


async def mark_seen(db: Database, study: str, look: Look) -> None:
    """A sitting that was erased while the look was being taken is passed over."""
    sql = f"""INSERT INTO seen_sittings SELECT enrolment, number, ?1
        FROM enrolments JOIN sittings ON enrolment = id
        WHERE study = ?2 AND round = ?3 AND {_SITTING_ID} IN (SELECT value FROM json_each(?4))"""
    await db.run(sql, look.round, study, MAIN, json_array(look.seen))
    if look.dropped or look.winner:
        await disclosures.record(db, study, "dropped system")


async def unmark(db: Database, study: str, round: int) -> None:
    sql = """DELETE FROM seen_sittings WHERE round = ?
        AND enrolment IN (SELECT id FROM enrolments WHERE study = ?)"""
    await db.run(sql, round, study)


async def revision(db: Database, state: StudyState) -> str:
    """A checksum that changes when a file made earlier would lack a reader or an answer."""
    sql = """SELECT count(*), max(id), total(quota), total(busy), total(status = 'finished'), total(excluded)
        FROM enrolments WHERE study = ? AND round >= ? AND consent IS NOT NULL"""
    [counts] = await db.rows(sql, state.name, MAIN)
    return f"{crc32(repr((state.study.digest, *counts)).encode()):x}"

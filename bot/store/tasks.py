"""Work that is waiting: digests to send, and reports and checks to make."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from typing import NamedTuple

from pydantic import TypeAdapter

from bot.conversation.events import Address, Upload
from bot.store.connection import Database, Row, json_array


@dataclass(frozen=True)
class Digest:
    chat: Address
    researcher: int
    schedule: str
    next_at: float | None = None
    # The steady time up to which sittings have been reported to this chat.
    seen: float = 0
    thread: int | None = None
    # What the last digest knew: the newest logged action, and each study's count of scored sittings.
    seen_action: int = 0
    seen_scored: Mapping[str, int] = field(default_factory=dict)


class Route(NamedTuple):
    """How to reach a group: its forum topic, and the researcher who gets what the group refuses."""

    chat: Address
    thread: int | None = None
    fallback: Address | None = None


class JobKind(StrEnum):
    STATUS = "status"
    REPORT = "report"
    PILOT = "pilot"
    DIGEST = "digest"
    EXPORT = "export"
    PAYMENTS = "payments"
    CHECK = "check"
    NEW = "new"
    EDIT = "edit"
    LOOK = "look"
    DRAFT = "draft"
    GAPS = "gaps"
    REVIEW = "review"


# A status is quick, and readers are spent while a look waits, so neither waits behind reports.
QUEUES = ({JobKind.STATUS}, {JobKind.LOOK}, set(JobKind) - {JobKind.STATUS, JobKind.LOOK})


@dataclass(frozen=True)
class Job:
    task: JobKind
    chats: tuple[Address, ...]
    study: str = ""
    heading: str = ""
    intro: str = ""
    upload: Upload | None = None
    template: str = ""
    routes: tuple[Route, ...] = ()
    # The message that a status takes the place of.
    edits: int | None = None
    # The round of a race that a look is for.
    round: int = 0
    # What followed /draft and the study's name, or the model of a review.
    words: tuple[str, ...] = ()


_JOB = TypeAdapter(Job)
_OF_KINDS = "json_extract(body, '$.task') IN (SELECT value FROM json_each(?1))"


async def digest_of(db: Database, chat: Address) -> Digest | None:
    rows = await db.rows("SELECT * FROM digests WHERE channel = ? AND address = ?", chat.channel, chat.id)
    return _digest(rows[0]) if rows else None


async def digests(db: Database) -> list[Digest]:
    sql = """SELECT digests.* FROM digests JOIN researchers ON number = researcher
        WHERE next_at IS NOT NULL AND NOT suspended"""
    return [_digest(row) for row in await db.rows(sql)]


async def save_digest(db: Database, digest: Digest) -> None:
    chat, *columns, scored = astuple(digest)
    sql = "REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    await db.run(sql, *chat, *columns, json.dumps(scored))


def _digest(row: Row) -> Digest:
    chat = Address(row[0], row[1], bool(row[2]))
    researcher, schedule, next_at, seen, thread, seen_action, seen_scored = row[3:]
    return Digest(chat, researcher, schedule, next_at, seen, thread, seen_action, json.loads(seen_scored))


async def move_digest(db: Database, chat: Address, to: Address) -> None:
    sql = "UPDATE OR REPLACE digests SET address = ? WHERE channel = ? AND address = ?"
    await db.run(sql, to.id, chat.channel, chat.id)


async def drop_digest(db: Database, chat: Address) -> None:
    await db.run("DELETE FROM digests WHERE channel = ? AND address = ?", chat.channel, chat.id)


async def add_job(db: Database, job: Job) -> None:
    """Asking again for what is already waiting adds nothing; the oldest job may be under way."""
    sql = f"""INSERT INTO jobs (body) SELECT ?2 WHERE NOT EXISTS (
        SELECT 1 FROM jobs WHERE body = ?2 AND id > (SELECT min(id) FROM jobs WHERE {_OF_KINDS}))"""
    [queue] = (queue for queue in QUEUES if job.task in queue)
    await db.run(sql, json_array(queue), _JOB.dump_json(job).decode())


async def has_jobs(db: Database, study: str, kinds: Iterable[JobKind]) -> bool:
    sql = f"SELECT 1 FROM jobs WHERE {_OF_KINDS} AND json_extract(body, '$.study') = ?2"
    return bool(await db.value(sql, json_array(kinds), study))


async def next_job(db: Database, queue: set[JobKind]) -> tuple[int, Job] | None:
    rows = await db.rows(
        f"SELECT id, body FROM jobs WHERE {_OF_KINDS} ORDER BY id LIMIT 1", json_array(queue)
    )
    return (rows[0][0], _JOB.validate_json(rows[0][1])) if rows else None


async def finish_job(db: Database, id: int) -> None:
    await db.run("DELETE FROM jobs WHERE id = ?", id)


async def promise_pilot_report(db: Database, study: str) -> None:
    await db.run("INSERT OR IGNORE INTO pilot_reports_due VALUES (?)", study)


async def pilot_reports_due(db: Database) -> list[str]:
    return [row[0] for row in await db.rows("SELECT study FROM pilot_reports_due")]


async def drop_pilot_report(db: Database, study: str) -> None:
    await db.run("DELETE FROM pilot_reports_due WHERE study = ?", study)

"""Work that is waiting: digests to send, and reports and checks to make."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pydantic import TypeAdapter

from bot.events import Upload
from bot.store.connection import Database


class Digest(NamedTuple):
    chat: int
    researcher: int
    schedule: str
    next_at: float | None
    # The steady time up to which sittings have been reported to this chat.
    seen: float


class Task(StrEnum):
    REPORT = "report"
    PILOT = "pilot"
    DIGEST = "digest"
    EXPORT = "export"
    PAYMENTS = "payments"
    CHECK = "check"
    NEW = "new"
    EDIT = "edit"


@dataclass(frozen=True)
class Job:
    task: Task
    chats: tuple[int, ...]
    study: str = ""
    heading: str = ""
    intro: str = ""
    upload: Upload | None = None
    template: str = ""


_JOB = TypeAdapter(Job)


async def digest_of(db: Database, chat: int) -> Digest | None:
    rows = await db.rows("SELECT * FROM digests WHERE chat = ?", chat)
    return Digest(*rows[0]) if rows else None


async def digests(db: Database) -> list[Digest]:
    return [Digest(*row) for row in await db.rows("SELECT * FROM digests WHERE next_at IS NOT NULL")]


async def save_digest(db: Database, digest: Digest) -> None:
    await db.run("INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?)", *digest)


async def move_digest(db: Database, chat: int, to: int) -> None:
    await db.run("UPDATE OR REPLACE digests SET chat = ? WHERE chat = ?", to, chat)


async def drop_digest(db: Database, chat: int) -> None:
    await db.run("DELETE FROM digests WHERE chat = ?", chat)


async def add_job(db: Database, job: Job) -> None:
    """Asking again for what is already waiting adds nothing; the oldest job may be under way."""
    sql = """INSERT INTO jobs (body) SELECT ?1 WHERE NOT EXISTS (
        SELECT 1 FROM jobs WHERE body = ?1 AND id > (SELECT min(id) FROM jobs))"""
    await db.run(sql, _JOB.dump_json(job).decode())


async def next_job(db: Database) -> tuple[int, Job] | None:
    rows = await db.rows("SELECT id, body FROM jobs ORDER BY id LIMIT 1")
    return (rows[0][0], _JOB.validate_json(rows[0][1])) if rows else None


async def finish_job(db: Database, id: int) -> None:
    await db.run("DELETE FROM jobs WHERE id = ?", id)

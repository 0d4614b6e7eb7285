"""Researchers, their invitations, when their buttons appeared, and the log of what they did."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from bot.conversation.events import Address
from bot.store.connection import Database

SAVE = "save"
ASK_MODEL = "ask a model to review"
# The study and the model.
LAST_ASKED_MODEL = (
    f"SELECT study, subject FROM actions WHERE action = '{ASK_MODEL}' AND subject != '' ORDER BY id DESC"
)
# The actions that bear on the results, which the report lists.
EXCLUDE, INCLUDE, CORRECT_KEY = "exclude", "include", "key correction"
# Decisions on wrong answers to gaps. The report lists the answers that stand accepted.
ACCEPT, REJECT = "accept answer", "reject answer"
UNDO_ACCEPT, UNDO_REJECT = "undo acceptance", "undo rejection"


@dataclass(frozen=True)
class Researcher:
    number: int
    address: Address
    label: str
    invited: bool
    # A command that their next plain message completes.
    awaiting: str = ""
    has_written: bool = False


class AuditEntry(NamedTuple):
    action: str
    study: str = ""
    subject: str = ""
    reason: str = ""


async def load(db: Database, *, suspended: bool = False) -> dict[Address, Researcher]:
    """Those who have access, or else those whose access a restored backup has suspended."""
    sql = """SELECT number, channel, address, label, invited, awaiting, has_written FROM researchers
        WHERE address IS NOT NULL AND suspended = ? ORDER BY number"""
    rows = await db.rows(sql, suspended)
    everyone = (
        Researcher(number, Address(channel, address), label, bool(invited), awaiting, bool(has_written))
        for number, channel, address, label, invited, awaiting, has_written in rows
    )
    return {researcher.address: researcher for researcher in everyone}


async def add(db: Database, address: Address, label: str, *, invited: bool) -> None:
    sql = """INSERT INTO researchers (channel, address, label, invited) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET invited = ?4, suspended = 0"""
    await db.run(sql, address.channel, address.id, label, invited)


async def remove(db: Database, researcher: Researcher) -> None:
    await db.run("DELETE FROM invitations WHERE inviter = ?", researcher.number)
    await db.run("DELETE FROM digests WHERE researcher = ?", researcher.number)
    await db.run("UPDATE researchers SET address = NULL, awaiting = '' WHERE number = ?", researcher.number)


async def save(db: Database, researcher: Researcher) -> None:
    sql = "UPDATE researchers SET awaiting = ?, has_written = ? WHERE number = ?"
    await db.run(sql, researcher.awaiting, researcher.has_written, researcher.number)


async def add_invitation(db: Database, secret: str, label: str, by: Researcher | None, until: float) -> None:
    await db.run(
        "INSERT INTO invitations VALUES (?, ?, ?, ?)", _digest(secret), label, by and by.number, until
    )


async def has_invitation(db: Database, secret: str, wall: float) -> bool:
    sql = "SELECT 1 FROM invitations WHERE digest = ? AND expires_at > ?"
    return bool(await db.value(sql, _digest(secret), wall))


async def take_invitation(db: Database, secret: str, wall: float) -> str | None:
    """Use an invitation up. Returns its label, or None if it is unknown, used or expired."""
    sql = "DELETE FROM invitations WHERE digest = ? AND expires_at > ? RETURNING label"
    label: str | None = await db.value(sql, _digest(secret), wall)
    return label


async def unused_invitations(db: Database, wall: float) -> int:
    return int(await db.value("SELECT count(*) FROM invitations WHERE expires_at > ?", wall))


async def drop_invitations(db: Database, *, only_printed: bool = False) -> None:
    await db.run("DELETE FROM invitations WHERE inviter IS NULL OR NOT ?", only_printed)


async def log(db: Database, wall: float, researcher: Researcher | None, entry: AuditEntry) -> None:
    await db.run(
        "INSERT INTO actions VALUES (NULL, ?, ?, ?, ?, ?, ?)", wall, researcher and researcher.number, *entry
    )


async def last_action(db: Database) -> int:
    return int(await db.value("SELECT coalesce(max(id), 0) FROM actions"))


async def actions_after(db: Database, id: int | str) -> list[AuditEntry]:
    rows = await db.rows("SELECT action, study, subject, reason FROM actions WHERE id > ? ORDER BY id", id)
    return [AuditEntry(*row) for row in rows]


async def last_open_or_close(db: Database, study: str) -> AuditEntry | None:
    sql = """SELECT action, study, subject, reason FROM actions
        WHERE study = ? AND action IN ('open', 'close') ORDER BY id DESC LIMIT 1"""
    return next((AuditEntry(*row) for row in await db.rows(sql, study)), None)


async def names_given_to_others(db: Database, researcher: Researcher) -> set[str]:
    """The names in the workbooks that /new has handed to their colleagues."""
    sql = "SELECT study FROM actions WHERE action = 'new' AND researcher != ?"
    return {row[0] for row in await db.rows(sql, researcher.number)}


async def sender_of(db: Database, study: str, digest: str) -> int | None:
    """The number of the researcher who sent this version of the study."""
    sql = """SELECT researcher FROM actions WHERE study = ? AND subject = ? AND action IN ('add', 'update')
        ORDER BY id DESC"""
    number: int | None = await db.value(sql, study, digest)
    return number


def _digest(secret: str) -> str:
    """A copy of the database must not hold a working link."""
    return hashlib.sha256(secret.encode()).hexdigest()


async def shown_at(db: Database, chat: Address) -> float | None:
    sql = "SELECT shown FROM buttons_shown WHERE channel = ? AND address = ?"
    shown: float | None = await db.value(sql, chat.channel, chat.id)
    return shown


async def note_shown(db: Database, chat: Address, at: float) -> None:
    await db.run("REPLACE INTO buttons_shown VALUES (?, ?, ?)", chat.channel, chat.id, at)


async def any_unsent(db: Database, chat: Address, card: str) -> bool:
    sql = "SELECT 1 FROM outbox WHERE channel = ? AND address = ? AND json_extract(body, '$.card') = ?"
    return bool(await db.value(sql, chat.channel, chat.id, card))


async def saved(db: Database, study: str, revision: str) -> set[str]:
    """The commands whose file of this revision has reached a researcher's own device."""
    sql = "SELECT subject FROM actions WHERE action = ? AND study = ? AND reason = ?"
    return {row[0] for row in await db.rows(sql, SAVE, study, revision)}

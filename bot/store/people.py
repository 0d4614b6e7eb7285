"""People: the only place where a participant's address is kept."""

import hmac
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from bot.conversation.events import Address
from bot.conversation.outside_ids import first_arrivals
from bot.conversation.records import MAIN, Card, Enrolment, Person, Status
from bot.store import enrolments
from bot.store.connection import Database, json_array
from content.model.counting import SittingStatus

_CARD = TypeAdapter(Card)
_PERSON = TypeAdapter(Person)
_SAVE = """INSERT INTO people VALUES (random(), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
    ON CONFLICT (address, channel) DO UPDATE SET
        language = ?3, app_language = ?4, muted = ?5, current = ?6, card = ?7, due = ?8, asked = ?9"""


class Change(NamedTuple):
    before: Person
    after: Person
    due: float | None


async def reader_key(db: Database) -> bytes:
    return bytes(await db.value("SELECT reader_key FROM bot"))


async def timers(db: Database) -> defaultdict[str, dict[Address, float]]:
    """When each person's next timer is due, by channel."""
    found: defaultdict[str, dict[Address, float]] = defaultdict(dict)
    for channel, address, due in await db.rows("SELECT channel, address, due FROM people WHERE due NOT NULL"):
        found[channel][Address(channel, address)] = due
    return found


async def in_sittings(db: Database, channel: str) -> list[Address]:
    sql = """SELECT address FROM sittings s JOIN enrolments e ON e.id = enrolment
        JOIN people p ON p.id = person WHERE unsettled AND s.status = ? AND p.channel = ?"""
    return [Address(channel, row[0]) for row in await db.rows(sql, SittingStatus.RUNNING, channel)]


async def under_way(db: Database, study: str) -> list[Address]:
    """Those who have begun to read in this study or a pilot of it, and still hold their place."""
    sql = """SELECT p.channel, address FROM enrolments e JOIN people p ON p.id = person
        WHERE study = ? AND round >= ? AND status = ?"""
    return [Address(*row) for row in await db.rows(sql, study, MAIN, Status.READING)]


async def load(db: Database, key: bytes, addresses: Collection[Address]) -> list[Person]:
    """Whoever has no row is known only by the texts that they met, and the studies that they left."""
    readers = {_reader(key, address): address for address in addresses}
    found: dict[Address, dict[str, Any]] = {one: {"met": [], "withdrawn": []} for one in addresses}
    theirs = f"WHERE reader IN ({', '.join('?' * len(readers))})"
    for reader, fingerprints in await db.rows(f"SELECT reader, marks FROM met {theirs}", *readers):
        found[readers[reader]]["met"].append(fingerprints.split())
    for reader, study in await db.rows(f"SELECT * FROM withdrawals {theirs}", *readers):
        found[readers[reader]]["withdrawn"].append(study)
    sql = """SELECT people.* FROM json_each(?) CROSS JOIN people
        ON channel = json_extract(value, '$[0]') AND address = json_extract(value, '$[1]')"""
    rows = {row["id"]: row for row in await db.records(sql, json_array(addresses))}
    joined = await enrolments.load(db, "person", rows) if rows else []
    # The enrolment that a person is in comes last.
    for person, enrolment in sorted(joined, key=lambda pair: pair[1].id == rows[pair[0]]["current"]):
        rows[person].setdefault("enrolments", []).append(enrolment)
    for row in rows.values():
        found[Address(row["channel"], row["address"])] |= row | {"card": json.loads(row["card"] or "null")}
    return [_PERSON.validate_python(fields | {"address": address}) for address, fields in found.items()]


async def save(db: Database, key: bytes, changes: Iterable[Change], now: float) -> None:
    kept = []
    gone = []
    met = []
    withdrawals = []
    changed = []
    old: dict[int, Enrolment] = {}
    for before, after, due in changes:
        address, current = after.address, after.current
        if after.is_stored:
            card = _CARD.dump_json(after.card).decode() if after.card else None
            details = (after.language, after.app_language, after.muted, current and current.id, card)
            kept.append((address.channel, address.id, *details, due, after.asked))
        elif before.is_stored:
            gone.append((address.channel, address.id))
        for marks in after.met - before.met:
            met.append((_reader(key, address), " ".join(sorted(marks)), current.study if current else ""))
        withdrawals += [(_reader(key, address), study) for study in after.withdrawn - before.withdrawn]
        old |= {one.id: one for one in before.enrolments}
        changed += [(old.pop(one.id, None), one, address.id) for one in after.enrolments]
    await db.run_many("DELETE FROM people WHERE channel = ? AND address = ?", gone)
    await db.run_many(_SAVE, kept)
    await db.run_many("INSERT OR IGNORE INTO met VALUES (?, ?, ?)", met)
    await db.run_many("INSERT OR IGNORE INTO withdrawals VALUES (?, ?)", withdrawals)
    # What is left of the old enrolments is what their people no longer have.
    await enrolments.delete(db, list(old.values()))
    await enrolments.save(db, changed, now)


async def end_conversations(db: Database, study: str) -> None:
    """Take away the card and the timer of everyone who is in this study."""
    sql = """UPDATE people SET current = NULL, card = NULL, due = NULL
        WHERE current IN (SELECT id FROM enrolments WHERE study = ?)"""
    await db.run(sql, study)


async def unlink(db: Database, study: str, personal_intake_ids: Iterable[str] = ()) -> None:
    """Leave nothing that leads from this study's data to a person."""
    await end_conversations(db, study)
    await db.run(
        """DELETE FROM people WHERE id IN (SELECT person FROM enrolments WHERE study = ?1)
        AND id NOT IN (SELECT person FROM enrolments WHERE study != ?1 AND person IS NOT NULL)""",
        study,
    )
    # With no person an unanswered invitation would never lapse, and it may hold an outside id.
    await db.run("DELETE FROM enrolments WHERE study = ? AND consent IS NULL", study)
    rows = await db.rows("SELECT id, round, outside_id FROM enrolments WHERE study = ? ORDER BY id", study)
    firsts = zip(first_arrivals(map(tuple, rows)), rows, strict=True)
    repeats = [(first, row[0]) for first, row in firsts if first != row[0]]
    await db.run_many("UPDATE enrolments SET same_as = ? WHERE id = ?", repeats)
    # In a JSON patch, null removes a key.
    await db.run(
        """UPDATE enrolments SET person = NULL, outside_id = '', session_id = '',
        intake = json_patch(intake, ?)
        WHERE study = ?""",
        json.dumps(dict.fromkeys(personal_intake_ids)),
        study,
    )
    await db.run("DELETE FROM withdrawals WHERE study = ?", study)
    # The set of texts under one hash could be matched with a participant's.
    await db.run("DELETE FROM met WHERE study = ?", study)


def _reader(key: bytes, address: Address) -> bytes:
    """A keyed hash, which recognises a person who comes back but does not give their address."""
    return hmac.digest(key, address.id.encode(), "sha256")[:16]

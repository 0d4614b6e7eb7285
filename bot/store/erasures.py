"""Erasing readers, with the traces that they leave in typed reasons and in the file."""

import json
import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from bot.conversation.events import Address
from bot.conversation.outgoing import Menu, Message
from bot.conversation.outside_ids import id_hash, id_key
from bot.conversation.records import MAIN, Enrolment, Person, Status
from bot.store import enrolments, people
from bot.store.connection import Database, json_array
from bot.store.outbox import ITEM
from bot.store.researchers import EXCLUDE, INCLUDE
from bot.store.studies import personal_intake_ids
from content.text.names import normalise_id

_REMOVED = "[removed]"
# A reply of a few words may be a name, of which a reason may quote any part.
_MOST_NAME_WORDS = 4
_SHORTEST_WORD = 3


async def request(db: Database, confirmation: Message | Menu) -> None:
    await db.run("INSERT INTO erasures (confirmation) VALUES (?)", ITEM.dump_json(confirmation).decode())


async def keep_traces(db: Database, key: bytes, erased: Sequence[Enrolment]) -> None:
    """Leave a bare count on the cell of each sitting, and a hash of each outside id that is used up."""
    await db.run_many(
        "INSERT INTO erased_sittings VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
        [(one.study, *sitting.cell) for one in erased if one.round == MAIN for sitting in one.sittings],
    )
    # An arrival that got nowhere may have had someone else's id.
    used = (one for one in erased if one.sittings or one.status is Status.SCREENED_OUT)
    await db.run_many(
        "INSERT OR IGNORE INTO withdrawals VALUES (?, ?)",
        [(id_hash(key, one.outside_id), one.study) for one in used if id_key(one.outside_id)],
    )


async def erase_enrolments(db: Database, key: bytes, erased: Sequence[Enrolment], now: float) -> None:
    """As /forget would, but their people keep what they have in other studies."""
    await keep_traces(db, key, erased)
    ids, studies = {one.id for one in erased}, {one.study for one in erased}
    sql = """SELECT DISTINCT p.channel, address, due FROM people p JOIN enrolments e ON person = p.id
        WHERE e.id IN (SELECT value FROM json_each(?))"""
    dues = {Address(channel, address): due for channel, address, due in await db.rows(sql, json_array(ids))}
    changes = []
    for person in await people.load(db, key, dues):
        kept = tuple(one for one in person.enrolments if one.id not in ids)
        after = Person(person.address, met=person.met, withdrawn=person.withdrawn | studies)
        if kept:
            card = person.card if kept[-1] is person.current else None
            after = replace(person, enrolments=kept, card=card, withdrawn=after.withdrawn)
        changes.append(people.Change(person, after, dues[person.address] if after.card else None))
    await people.save(db, key, changes, now)
    # In an unlinked study they have no person.
    await enrolments.delete(db, erased)


def _personal_words(outside_id: str, intake: Mapping[str, str], personal: Container[str]) -> set[str]:
    """Each is given without its spaces."""
    found = {"".join(outside_id.split())}
    for words in (reply.split() for id, reply in intake.items() if id in personal):
        found.add("".join(words))
        if len(words) <= _MOST_NAME_WORDS:
            found.update(word.strip(".,") for word in words if len(word) >= _SHORTEST_WORD)
    return {unicodedata.normalize("NFKC", one) for one in found if one}


async def scrub_reasons(db: Database, study: str, reader: Enrolment | None = None) -> bool:
    """Take this reader's names, or everyone's, out of the typed reasons. Returns whether any went."""
    personal = await personal_intake_ids(db, study)
    if reader:
        # A shorter id, such as 4, would match ordinary words in the reasons for other people's exclusions.
        theirs = _personal_words(reader.outside_id, reader.intake, personal)
        words = {word for word in theirs if len(word) >= _SHORTEST_WORD} | {reader.pseudonym}
    else:
        rows = await db.rows("SELECT outside_id, intake FROM enrolments WHERE study = ?", study)
        words = {word for id, intake in rows for word in _personal_words(id, json.loads(intake), personal)}
    sql = "SELECT id, reason FROM actions WHERE study = ? AND action IN (?, ?)"
    reasons = await db.rows(sql, study, EXCLUDE, INCLUDE)
    # A pattern of every reader's names would be slow to compile.
    typed = normalise_id(" ".join(reason for _, reason in reasons))
    if not (words := {word for word in words if word.casefold() in typed}):
        return False
    # The longest comes first, so that no part of it is left behind. Spaces may be typed anywhere.
    choices = (r"\s*".join(map(re.escape, one)) for one in sorted(words, key=len, reverse=True))
    pattern = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(choices)})(?![a-z0-9])", re.IGNORECASE)
    results = ((id, *pattern.subn(_REMOVED, unicodedata.normalize("NFKC", reason))) for id, reason in reasons)
    scrubbed = [(reason, id) for id, reason, count in results if count]
    await db.run_many("UPDATE actions SET reason = ? WHERE id = ?", scrubbed)
    return bool(scrubbed)


async def last_requested(db: Database) -> int:
    return int(await db.value("SELECT coalesce(max(id), 0) FROM erasures"))


async def rewrite_file(db: Database) -> None:
    """secure_delete zeroes a deleted row, but not the copies that moving it between pages left behind."""
    db.check_file()
    await db.run("VACUUM")


async def take_confirmations(db: Database, up_to: int) -> list[Message | Menu]:
    rows = await db.rows("DELETE FROM erasures WHERE id <= ? RETURNING confirmation", up_to)
    return [ITEM.validate_json(row[0]) for row in rows]

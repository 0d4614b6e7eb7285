"""The chats on the web. The schema deletes a message with the enrolment or researcher that it belongs to."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.conversation.events import Address
from bot.conversation.outgoing import Attachment, Holding, Message, Priority
from bot.store.connection import Database, Row, json_array


async def of_chats(db: Database, addresses: Iterable[str]) -> defaultdict[str, list[Row]]:
    """Each chat's id, changed, enrolment, researcher and body, oldest first."""
    sql = """SELECT address, id, changed, enrolment, researcher, body FROM web_messages
        WHERE address IN (SELECT value FROM json_each(?))
        AND (researcher IS NULL OR researcher IN (SELECT number FROM researchers WHERE NOT suspended))
        ORDER BY address, id"""
    found: defaultdict[str, list[Row]] = defaultdict(list)
    for address, *row in await db.rows(sql, json_array(addresses)):
        found[address].append(row)
    return found


async def save(db: Database, rows: Sequence[Row]) -> None:
    sql = """INSERT INTO web_messages VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
        ON CONFLICT (address, id) DO UPDATE SET
            changed = ?3, enrolment = ?4, researcher = ?5, body = ?6, file = ?7"""
    await db.run_many(sql, rows)


async def delete(db: Database, messages: Sequence[tuple[str, int]]) -> None:
    await db.run_many("DELETE FROM web_messages WHERE address = ? AND id = ?", messages)


async def file(db: Database, address: str, id: int) -> bytes | None:
    sql = "SELECT file FROM web_messages WHERE address = ? AND id = ?"
    content: bytes | None = await db.value(sql, address, id)
    return content


async def with_unseen_card(db: Database, channel: str) -> list[str]:
    sql = """SELECT address FROM people WHERE channel = ? AND card NOT NULL
        AND (json_extract(card, '$.since') IS NULL OR json_extract(card, '$.message_id') IS NULL)"""
    return [row[0] for row in await db.rows(sql, channel)]


async def with_readers_data(db: Database) -> list[Message]:
    """Each as an edit of itself, with no contents but its file's name."""
    sql = """SELECT channel, m.address, id, json_extract(body, '$.file.name'), json_extract(body, '$.holds')
        FROM web_messages m JOIN researchers ON number = researcher
        WHERE researcher IS NOT NULL AND json_extract(body, '$.holds.last') > 0 ORDER BY id"""
    return [
        Message(
            Address(channel, address),
            "",
            priority=Priority.RESEARCH,
            edits=id,
            attachment=Attachment(name, b"") if name else None,
            holds=Holding(**json.loads(holds)),
        )
        for channel, address, id, name, holds in await db.rows(sql)
    ]

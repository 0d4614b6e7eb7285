"""Messages that are stored but not yet delivered."""

from collections.abc import Iterable, Sequence

from pydantic import ConfigDict, TypeAdapter

from bot.conversation.events import Address
from bot.conversation.outgoing import Menu, Message, Priority, Queued
from bot.store.connection import Database, json_array

ITEM: TypeAdapter[Message | Menu] = TypeAdapter(
    Message | Menu, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


async def unsent(db: Database) -> list[Queued]:
    rows = await db.rows("SELECT id, body FROM outbox ORDER BY id")
    return [Queued(id, ITEM.validate_json(body)) for id, body in rows]


async def queue(db: Database, items: Iterable[Queued]) -> None:
    rows = [
        (id, item.chat.channel, item.chat.id, item.priority, ITEM.dump_json(item).decode())
        for id, item in items
    ]
    await db.run_many("INSERT INTO outbox VALUES (?, ?, ?, ?, ?)", rows)


async def mark_sent(db: Database, ids: Sequence[int]) -> None:
    if ids:
        await db.run("DELETE FROM outbox WHERE id IN (SELECT value FROM json_each(?))", json_array(ids))


async def drop_pending(db: Database, chat: Address) -> None:
    """Drop what waits for a participant, but not what waits for them as a researcher."""
    sql = "DELETE FROM outbox WHERE channel = ? AND address = ? AND priority != ?"
    await db.run(sql, chat.channel, chat.id, Priority.RESEARCH)

"""What was waiting in a database from before channels reaches the same Telegram chats."""

import hmac
import json
import sqlite3
from contextlib import closing

from bot.channels.telegram.updates import address_of
from bot.conversation.outgoing import Menu, Message
from bot.store import erasures, files, outbox, people, polls, researchers, tasks
from bot.store.connection import connect
from bot.store.tasks import Route

ANN, GROUP = address_of(5_000_000_007), address_of(-1005)
KEY = b"k" * 32
# HMAC-SHA256 of Ann's id in decimal, as schema 1 stored it.
HASH = hmac.digest(KEY, b"5000000007", "sha256")[:16]


async def test_everything_that_names_a_chat_is_carried_over(tmp_path, monkeypatch):
    path, scripts, ann, group = tmp_path / "matura.db", files.migrations(), int(ANN.id), int(GROUP.id)
    with monkeypatch.context() as patch:
        patch.setattr(files, "migrations", lambda: scripts[:3])
        files.migrate(path)
    report = {"task": "report", "chats": [ann, group], "routes": [[group, 4, ann], [group, None, None]]}
    rows = {
        "outbox": [(1, group, 2, json.dumps({"chat": group, "text": "Hi", "fallback_chat": ann}))],
        "erasures": [(1, json.dumps({"chat": ann, "commands": []}))],
        "jobs": [(1, json.dumps(report)), (2, json.dumps({"task": "status", "chats": [ann]}))],
        "researchers": [(1, ann, "Ann", 1, "", 1), (2, None, "Gone", 1, "", 1)],
        "digests": [(group, 1, "daily", 9.0, 5.0, 4, 0, "{}")],
        "updates": [(77, 5.0)],
        "people": [(ann, "pl", "de", 0, None, None, 8.0, "")],
        "met": [(HASH, "a b", "small")],
        "withdrawals": [(HASH, "small")],
    }
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE bot SET last_poll = 6.5")
        for table, values in rows.items():
            old.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values[0]))})", values)

    files.migrate(path)

    async with connect(path) as db:
        assert await outbox.unsent(db) == [(1, Message(GROUP, "Hi", fallback_chat=ANN))]
        assert await erasures.take_confirmations(db, 1) == [Menu(ANN, ())]
        (_, job), (_, status) = (
            await tasks.next_job(db, tasks.QUEUES[-1]),
            await tasks.next_job(db, tasks.QUEUES[0]),
        )
        assert (job.chats, job.routes) == ((ANN, GROUP), (Route(GROUP, 4, ANN), Route(GROUP)))
        assert (status.chats, status.routes) == ((ANN,), ())
        assert list(await researchers.load(db)) == [ANN]
        assert [(one.chat, one.thread) for one in await tasks.digests(db)] == [(GROUP, 4)]
        assert await polls.note_updates(db, "telegram", [77, 78], 9) == {78}
        assert (await polls.heartbeat(db)).last_polls == {"telegram": 6.5}
        assert await people.timers(db) == {"telegram": {ANN: 8}}
        [person] = await people.load(db, KEY, [ANN])
        assert (person.language, person.met, person.withdrawn) == ("pl", {frozenset("ab")}, {"small"})
        assert await db.rows("PRAGMA foreign_key_check") == []

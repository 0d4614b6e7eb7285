"""The bot's one connection. Each call is a trip to its thread, so a batch makes few."""

import json
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite

Row = Sequence[Any]
# A locked file, a full disk and the like: the work is sound and can be tried again.
StoreUnavailable = sqlite3.OperationalError
# On macOS, a commit outlasts a power cut only with fullfsync.
DURABLE = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"


class Disturbed(sqlite3.DatabaseError):
    """Another program has done something to the file, so what is written now may be lost."""


class Database:
    def __init__(self, connection: aiosqlite.Connection, patience: float) -> None:
        self._connection, self._patience = connection, patience
        # May raise `Disturbed`.
        self.check_file: Callable[[], None] = lambda: None

    @property
    def changes(self) -> int:
        """How many rows this connection has changed."""
        return self._connection.total_changes

    async def rows(self, sql: str, *values: object) -> list[Row]:
        return list(await self._connection.execute_fetchall(sql, values))

    async def records(self, sql: str, *values: object) -> list[dict[str, Any]]:
        cursor = await self._connection.execute(sql, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in await cursor.fetchall()]

    async def value(self, sql: str, *values: object) -> Any:
        rows = await self.rows(sql, *values)
        return rows[0][0] if rows else None

    async def run(self, sql: str, *values: object) -> None:
        await self._connection.execute_fetchall(sql, values)

    async def run_many(self, sql: str, rows: Sequence[Row | Mapping[str, object]]) -> None:
        if rows:
            await self._connection.executemany(sql, rows)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        try:
            await self.run("BEGIN IMMEDIATE")
            self.check_file()
            yield
            await self._connection.commit()
            self.check_file()
        except BaseException:
            await self._connection.rollback()
            raise

    async def checkpoint(self) -> bool:
        """Move the journal into the file. False, at once, while another process reads, as a report does."""
        self.check_file()
        [(busy, frames, moved)] = await self.rows("PRAGMA wal_checkpoint(PASSIVE)")
        # The check tells our own writing by the journal, so it comes before that is emptied.
        self.check_file()
        if busy or moved < frames:
            return False
        try:
            await self.run("PRAGMA busy_timeout = 0")
            return not await self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            await self.run(f"PRAGMA busy_timeout = {round(1000 * self._patience)}")


def json_array(values: Iterable[object]) -> str:
    """A parameter for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


@asynccontextmanager
async def connect(path: Path, patience: float = 0.25) -> AsyncIterator[Database]:
    """`patience` is how many seconds to wait while another process writes."""
    async with aiosqlite.connect(path, isolation_level=None, timeout=patience) as connection:
        await connection.executescript(f"{DURABLE} PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        # Each checkpoint holds up every tap, and most of the pages that it writes will soon change again.
        await connection.execute_fetchall("PRAGMA wal_autocheckpoint = 4000")
        yield Database(connection, patience)

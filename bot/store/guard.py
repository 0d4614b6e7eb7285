"""The database while the bot runs on it: no answer is confirmed unless a restart would find it."""

import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from bot.store import files
from bot.store.connection import Database, Disturbed, connect
from content.problems import Refusal

# The table `bot` was made first, so it has the second page. Every transaction changes it.
_HEARTBEAT_PAGE = 2
# Fewer rows than this changed since the last look, so a checkpoint holds up nobody.
_IDLE_CHANGES = 100


class Gone(Disturbed):
    """The file, or its journal, was deleted or moved. The connection still has all the data."""


class Overwritten(Disturbed):
    """Other contents were written into the file."""


class Superseded(Disturbed):
    """The lock file was deleted, and another process holds the new one."""


class Guard:
    """Windows needs none of its checks, since it refuses to delete or replace an open file."""

    def __init__(self, path: Path, page_size: int, closing_last: ExitStack) -> None:
        self._path, self._page_size, self._closing_last = path, page_size, closing_last
        self._journal, self._lock = files.beside(path, "-wal"), files.beside(path, ".lock")
        names = (path, self._journal, files.beside(path, "-shm"), self._lock) if os.name == "posix" else ()
        self._open = {name: self._hold(name) for name in names}
        self._changes = 0
        self.found: Disturbed | None = None
        self._page = self._read_page()

    def check(self) -> None:
        if self._open and not self.found:
            self.found = self._disturbance()
        if self.found:
            raise self.found

    async def checkpoint_if_idle(self, db: Database) -> None:
        """Then the file holds everything without its journal, in case it is copied alone after a crash."""
        self.check()
        before, self._changes = self._changes, db.changes
        if db.changes - before < _IDLE_CHANGES and self._journal.stat().st_size:
            await db.checkpoint()

    def _hold(self, name: Path) -> int:
        """Closing a file drops SQLite's own locks on it, so it stays open for longer than the connection."""
        return self._closing_last.enter_context(name.open("rb")).fileno()

    def _disturbance(self) -> Disturbed | None:
        gone = [name for name, descriptor in self._open.items() if not _is_at(os.fstat(descriptor), name)]
        if gone not in ([], [self._lock]):
            return Gone()
        if (page := self._read_page()) != self._page:
            if not self._came_from_journal(page):
                return Overwritten()
            self._page = page
        if gone:
            try:
                self._closing_last.enter_context(files.owned(self._path))
            except Refusal:
                return Superseded()
            self._open[self._lock] = self._hold(self._lock)
        return None

    def _read_page(self) -> bytes:
        start = (_HEARTBEAT_PAGE - 1) * self._page_size
        return os.pread(self._open[self._path], self._page_size, start) if self._open else b""

    def _came_from_journal(self, page: bytes) -> bool:
        """As it does in a checkpoint. A current frame has the salt of the journal's header."""
        journal, size = self._open[self._journal], 24 + self._page_size
        salt, latest_first = os.pread(journal, 8, 16), reversed(range(32, os.fstat(journal).st_size, size))
        frames = (os.pread(journal, size, start) for start in latest_first)
        return any(frame[8:16] == salt and frame[24:] == page for frame in frames)


def _is_at(file: os.stat_result, name: Path) -> bool:
    try:
        return os.path.samestat(file, name.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False


@asynccontextmanager
async def guarded(path: Path) -> AsyncIterator[tuple[Database, Guard]]:
    """The bot's connection. If another program disturbs the file, it saves what it can, and refuses."""
    path = path.resolve()
    rescued = files.beside(path, time.strftime(".rescued-%Y%m%d-%H%M%S"))
    with ExitStack() as closing_last:
        async with connect(path) as db:
            if await db.value("PRAGMA integrity_check(1)") != "ok":
                raise Refusal(f"{path} is damaged. Keep it, and restore a backup under another name.")
            guard = Guard(path, await db.value("PRAGMA page_size"), closing_last)
            db.check_file, ours = guard.check, path.stat()
            with suppress(Disturbed):
                yield db, guard
                guard.check()
            if isinstance(guard.found, Gone):
                await _rescue(db, rescued)
            elif isinstance(guard.found, Overwritten):
                # SQLite would play our journal into the other database as it closes.
                shutil.copy(files.beside(path, "-wal"), files.beside(rescued, "-wal"))
                os.truncate(files.beside(path, "-wal"), 0)
        is_free = not path.exists() or _is_at(ours, path)
    match guard.found:
        case Gone() if is_free:
            for suffix in ("-wal", "-shm"):
                files.beside(path, suffix).unlink(missing_ok=True)
            rescued.replace(path)
            raise Refusal(
                f"{path} or its journal was deleted or moved, so Matura has stopped. It has written the "
                "database there again, with every answer, and the same command resumes. "
                "Keep only one copy. To move a database, stop Matura first."
            )
        case Gone():
            raise Refusal(
                f"Another file has taken the place of {path}, so Matura has stopped. "
                f"Every answer is saved in {rescued}. To go on with those, add --db {rescued}"
            )
        case Overwritten():
            raise Refusal(
                f"Another program wrote over {path}, so Matura has stopped. Answers that the new contents "
                "lack are lost, unless a backup has them. To restore a backup, stop Matura first."
            )
        case Superseded():
            raise Refusal(
                f"Another Matura has started on {path}, so this one has stopped. No answer is lost."
            )


async def _rescue(db: Database, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.touch(files.OWNER_ONLY)
    await db.run("VACUUM INTO ?", str(copy))
    with closing(sqlite3.connect(copy)) as target:
        # Or it would be taken for a restored backup.
        target.execute("PRAGMA journal_mode = WAL")
    # A file that was only moved is then whole too, and no journal is left for one that took its place.
    await db.run("PRAGMA wal_checkpoint(TRUNCATE)")


def refuse_second_database(path: Path, notes: Sequence[Path]) -> None:
    """Each note names the database that one of this run's links led to last time."""
    if path.is_absolute() or path.exists():
        return
    for note in filter(Path.is_file, notes):
        last = Path(os.fsdecode(note.read_bytes()))
        if last.name == path.name and last.is_file():
            raise Refusal(
                f"There is no {path} in this folder, and the same link last led to {last}.\n"
                f'To go on with those studies, add: --db "{last}"\n'
                f'To begin a new database here, add: --db "{path.resolve()}"'
            )


def note_database(path: Path, notes: Sequence[Path]) -> None:
    for note in notes:
        _write_note(note, os.fsencode(path.resolve()))


class Bookmark:
    """A note of when the log of actions last grew. A database that lacks that action is an older copy."""

    def __init__(self, db: Database, folder: Path, key: bytes) -> None:
        # All copies of a database have its key, whatever their names.
        self._db, self._note = db, folder / f"database-{hashlib.sha256(key).hexdigest()[:16]}"
        self._noted = b""
        with suppress(OSError):
            self._noted = self._note.read_bytes()

    async def suspend_access_if_behind(self) -> None:
        sql = "SELECT 1 FROM actions WHERE printf('%.3f', done_at) = ?"
        if self._noted and not await self._db.value(sql, self._noted.decode(errors="replace")):
            async with self._db.transaction():
                for statement in files.SUSPEND_ACCESS:
                    await self._db.run(statement)

    async def move_on(self) -> None:
        self._db.check_file()
        last = await self._db.value("SELECT printf('%.3f', done_at) FROM actions ORDER BY id DESC LIMIT 1")
        if last and last.encode() != self._noted:
            self._noted = last.encode()
            _write_note(self._note, self._noted)


def _write_note(note: Path, content: bytes) -> None:
    # A service may have no home to write to.
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(content)

"""The database as a file: creating, locking, migrating and copying it."""

import glob
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from bot.store import disclosures
from bot.store.connection import DURABLE, Disturbed
from content.problems import Refusal

APPLICATION_ID = int.from_bytes(b"Matu")
OWNER_ONLY = 0o600
# The first with RETURNING.
_OLDEST_SQLITE = (3, 35)
# The header of a database in WAL mode has this at byte 18. A backup's has not.
_IN_WAL_MODE = b"\2\2"
# Someone may have been removed, or an invitation used, since the backup was made.
SUSPEND_ACCESS = (
    "UPDATE researchers SET suspended = invited AND address NOT NULL",
    "DELETE FROM invitations",
    "INSERT INTO actions VALUES (NULL, (julianday() - 2440587.5) * 86400, NULL, 'restore', '', '', '')",
)

log = logging.getLogger("matura")


def migrations() -> list[str]:
    """Script n takes the schema from version n - 1 to n. A released script is never edited."""
    scripts = sorted((files("bot.store") / "migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text("utf-8") for script in scripts if script.name.endswith(".sql")]


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


@contextmanager
def locked(lock: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that the operating system frees if the process dies."""
    try:
        held = FileLock(lock, blocking=False, mode=OWNER_ONLY).acquire()
    except Timeout:
        raise Refusal(refusal) from None
    with held:
        yield


@contextmanager
def owned(path: Path) -> Iterator[None]:
    """Be the one process that writes to this database, and explain what SQLite gives up on."""
    real = path.resolve()
    if not real.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent} to hold the database. Create it, or set MATURA_DB.")
    refusal = f"Another Matura is already running on {path}. Stop it first: two would lose answers."
    with locked(beside(real, ".lock"), refusal):
        try:
            yield
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            raise Refusal(f"{path} is damaged: {error}. Keep it, and restore a backup.") from None


def is_damage(error: Exception) -> bool:
    # The low byte is SQLite's primary code.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Disturbed) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def migrate(path: Path) -> None:
    """Create the database, or bring it up to this release after backing it up."""
    _require_sqlite()
    if not (in_wal_mode := _is_in_wal_mode(path)):
        _refuse_stray_journal(path)
    if not path.exists():
        path.touch(OWNER_ONLY)
    scripts = migrations()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        version = _version(db, path)
        # A restored copy comes with whatever permissions it was given on the way.
        path.chmod(OWNER_ONLY)
        db.executescript(DURABLE)
        if 0 < version < len(scripts):
            backup = beside(path.resolve(), f".v{version}.backup")
            _copy(db, backup)
            delete_upgrade_backups(path, but=backup)
            log.warning(
                "Upgrading the database. A copy from before is kept as %s, until any data is erased.", backup
            )
        restoring = list(SUSPEND_ACCESS) if version and not in_wal_mode else []
        try:
            if steps := ";\n".join(scripts[version:] + restoring):
                marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(scripts)};"
                # One transaction, so that a kill leaves a database that its own release still opens,
                # and the next try makes no second backup under another name.
                db.executescript(f"BEGIN IMMEDIATE; {steps}; {marks} COMMIT;")
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.Error as error:
            raise Refusal(f"Cannot prepare {path} for this release: {error}. No data was lost.") from None


def delete_upgrade_backups(path: Path, but: Path | None = None) -> None:
    """They hold what has been erased since."""
    real = path.resolve()
    for backup in real.parent.glob(f"{glob.escape(real.name)}.v*.backup"):
        if backup != but and backup.stem.removeprefix(f"{real.name}.v").isdecimal():
            backup.unlink(missing_ok=True)


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The database at one moment, for reading beside a running bot."""
    with closing(_existing(path)) as db:
        is_old = _version(db, path) < len(migrations())
    if is_old:
        with owned(path):
            migrate(path)
    with closing(_existing(path)) as db:
        db.executescript("PRAGMA query_only = ON; BEGIN;")
        yield db


def at_stake(path: Path, study: str | None) -> list[str]:
    """The studies for which a look now would cost the right to close at any size. None means every one."""
    with closing(_existing(path)) as db:
        unseen = disclosures.unseen(db, study) if _version(db, path) == len(migrations()) else {}
    return [name for name, is_closed in unseen.items() if not is_closed]


def back_up(path: Path, copy: Path) -> None:
    if copy.exists():
        raise Refusal(f"{copy} already exists. Name a new file, so that no backup is overwritten.")
    if not copy.parent.is_dir():
        raise Refusal(f"There is no folder {copy.parent} to hold the backup. Create it first.")
    _refuse_stray_journal(copy)
    with closing(_existing(path)) as db:
        # An earlier release's studies count as seen anyway.
        if _version(db, path) == len(migrations()):
            disclosures.record_at(path, None, "backup")
        _copy(db, copy)


def _is_in_wal_mode(path: Path) -> bool:
    """Asked of the file itself, since SQLite takes any journal beside it to be its own."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] == _IN_WAL_MODE


def _refuse_stray_journal(path: Path) -> None:
    """SQLite would play it into a restored database, and delete it beside a new one."""
    journal = beside(path, "-wal")
    if journal.is_file() and journal.stat().st_size:
        raise Refusal(
            f"{journal} holds the latest changes to a database that is no longer at {path}. "
            "Move it to where that database went, under the matching name; or delete it."
        )


def _require_sqlite() -> None:
    remedy = "Install a newer Python, or a newer SQLite for it. No file was changed."
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise Refusal(
            f"Matura needs SQLite {oldest} or newer, and this Python has {sqlite3.sqlite_version}. {remedy}"
        )
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("SELECT * FROM json_each('[]')")
    except sqlite3.OperationalError:
        raise Refusal(f"This Python's SQLite was built without JSON, which Matura needs. {remedy}") from None


def _existing(path: Path) -> sqlite3.Connection:
    _require_sqlite()
    if not path.is_file():
        raise Refusal(f"There is no database at {path}. Give the one that `matura run` uses, with --db.")
    return sqlite3.connect(path, isolation_level=None, timeout=30)


def _copy(db: sqlite3.Connection, copy: Path) -> None:
    # Renamed only when whole, so that a file under this name is always a good backup.
    partial = beside(copy, ".partial")
    partial.unlink(missing_ok=True)
    partial.touch(OWNER_ONLY)
    try:
        with closing(sqlite3.connect(partial)) as target:
            target.executescript(DURABLE)
            db.backup(target)
            if target.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the database is damaged, so keep your earlier backups")
            # Then it can be read from a disk that cannot be written to.
            target.execute("PRAGMA journal_mode = DELETE")
        partial.replace(copy)
    except sqlite3.Error as error:
        raise Refusal(f"The backup to {copy} failed: {error}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _version(db: sqlite3.Connection, path: Path) -> int:
    try:
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        raise Refusal(f"{path} cannot be opened as a Matura database: {error}.") from None
    if tables and owner != APPLICATION_ID:
        raise Refusal(f"{path} is another program's database. Set MATURA_DB to a different file.")
    if version > len(migrations()):
        raise Refusal(
            f"{path} was written by a newer Matura (schema {version}; this one knows up to "
            f"{len(migrations())}). Upgrade Matura. The file was not changed."
        )
    return int(version)

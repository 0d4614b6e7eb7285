"""Output files are replaced whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from content.problems import Refusal

_OWNER_ONLY = 0o600


@contextmanager
def replacing(out: Path, names: Sequence[str], *, private: bool = False) -> Iterator[Path]:
    """Yields an empty folder to write `names` in. They move to `out`, in order, once all are whole.

    A name that was not written is removed from `out`. A file keeps the permissions of the one that it
    replaces, unless it is `private`.
    """
    out.mkdir(parents=True, exist_ok=True)
    scratch = out / f".matura-{secrets.token_hex(4)}"
    # On Windows, a private folder's files inherit no permissions from `out`, and stay so when they move.
    scratch.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        yield scratch
        for name in names:
            _prepare(scratch / name, out / name, private)
    except OSError as error:
        where = error.filename if error.filename and scratch.name not in str(error.filename) else out
        raise Refusal(f"Nothing was written or replaced. {where}: {error.strerror}.") from None
    else:
        for name in names:
            if (new := scratch / name).exists():
                new.replace(out / name)
            else:
                (out / name).unlink(missing_ok=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _prepare(new: Path, old: Path, private: bool) -> None:
    """Everything that is likely to fail, so that it fails before the first file has moved."""
    if old.exists():
        # Excel on Windows locks a file that it has open.
        old.open("r+b").close()
    if not new.exists():
        return
    old.parent.mkdir(exist_ok=True)
    with new.open("r+b") as file:
        os.fsync(file.fileno())
    if private:
        new.chmod(_OWNER_ONLY)
    elif old.exists():
        shutil.copymode(old, new)

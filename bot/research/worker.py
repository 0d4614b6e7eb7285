"""The process that does one job: an order comes in on standard input, and its outcome goes out."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from bot.research import authoring
from bot.research.jobs import Outcome, WorkOrder, failure, saying
from bot.research.uploads import REPLY_SUFFIXES
from bot.runtime.incidents import whereabouts
from bot.store.tasks import JobKind
from content.authoring.reviewing import verdicts_in
from content.problems import IN_CHAT, Refusal
from content.tables.encodings import decode
from content.text.names import to_file_name


def _upload(order: WorkOrder, folder: Path) -> Outcome:
    upload = order.job.upload
    assert upload
    # Findings name the upload, so it keeps as much of its name as this system can spell.
    name, encoding = PureWindowsPath(upload.name), sys.getfilesystemencoding()
    stem = name.stem[:40].encode(encoding, "replace").decode(encoding)
    (file := folder / to_file_name(stem + name.suffix.lower())).write_bytes(order.upload)
    # Only a likely table is read twice.
    is_likely = "review" in stem.lower() or b"model_accepts" in order.upload[:1000]
    verdicts = verdicts_in(decode(order.upload, file.name).text) if file.suffix in REPLY_SUFFIXES else {}
    if verdicts or (is_likely and file.suffix in (".csv", ".xlsx")):
        from bot.research.reporting import take_review

        if outcome := take_review(order, file, verdicts):
            return outcome
    return authoring.take_upload(order, upload, file)


# These do not wait for pandas to load.
_TASKS = {
    JobKind.CHECK: _upload,
    JobKind.NEW: authoring.new,
    JobKind.EDIT: authoring.edit,
    JobKind.DRAFT: authoring.draft,
    JobKind.GAPS: authoring.gaps,
}


def carry_out(order: WorkOrder, folder: Path) -> Outcome:
    IN_CHAT.set(True)
    try:
        if order.job.task in _TASKS:
            return _TASKS[order.job.task](order, folder)
        from bot.research.reporting import TASKS

        return TASKS[order.job.task](order, folder)
    except Refusal as refused:
        return saying(str(refused))
    except Exception as error:
        return failure(order.job, whereabouts(error))


def _exit_when_bot_leaves(orders: BinaryIO, folder: str) -> None:
    """The bot holds the pipe open for as long as it wants the outcome."""
    os.read(orders.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    # A job's files may hold personal data.
    os.umask(0o077)
    orders = os.fdopen(os.dup(0), "rb")
    # On Windows, loading a library can hang while a thread is reading standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    order = pickle.load(orders)
    with tempfile.TemporaryDirectory(prefix="matura-") as folder, redirect_stdout(sys.stderr):
        # Libraries' temporary files then go with the folder.
        tempfile.tempdir = folder
        threading.Thread(target=_exit_when_bot_leaves, args=(orders, folder), daemon=True).start()
        outcome = carry_out(order, Path(folder))
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    main()

"""The process that does one job: an order comes in on standard input, and its outcome goes out."""

import io
import os
import pickle
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from bot.conversation.cards import paragraphs
from bot.conversation.events import UNADDRESSED, Upload
from bot.conversation.outgoing import Attachment, Message, Priority
from bot.conversation.world import Phase, StudyState
from bot.research import drafting, reviewing, uploads
from bot.research.jobs import Outcome, WorkOrder, failure, saying
from bot.research.orders import STARTER
from bot.research.racing import TakenLook
from bot.research.wording import bullets, messages, refusal, say
from bot.runtime.incidents import whereabouts
from bot.store import studies
from bot.store.files import snapshot
from bot.store.tasks import JobKind
from content.authoring.gap_table import add_gaps
from content.examples import example_folders
from content.importers.documents import holds_documents, import_documents
from content.importers.options import ImportOptions
from content.loading import load_study, require_study
from content.model.study import Study
from content.problems import IN_CHAT, Refusal
from content.revisions import differences
from content.text.languages import language_code
from content.text.names import to_file_name
from content.writing.starter import starter_workbook, study_workbook

_ZIPPED_ABOVE = 20_000_000
_LARGEST_UPLOAD = 50_000_000
_MOST_FINDINGS = 15
_ALLOW_SLIPS = "allow-slips"
# Such as `cs 30 25`, and also `Czech from English, 30 readers, 25 minutes`.
_AUDIENCE = re.compile(
    r"(?P<language>\D+?)(?: from (?P<source>\D+?))?"
    r"(?: (?P<readers>[1-9]\d{0,5})(?: readers)?(?: (?P<minutes>[1-9]\d{0,2}) ?(?:min|minutes)?)?)?\.?"
)

# Each job imports its own part of the analysis, since an export need not wait for the plotting libraries.


def _upload(order: WorkOrder, folder: Path) -> Outcome:
    """A review, a model's drafts, documents or a study."""
    upload = order.job.upload
    assert upload
    file = _saved(upload, order.upload, folder)
    if said := reviewing.returned(order, file):
        return saying(said)
    if file.suffix in uploads.REPLY_SUFFIXES:
        return _draft_reply(order, upload.name)
    if order.job.words:
        try:
            return _check(upload.name, *_imported(file, order.job.words))
        except Refusal as refused:
            question = paragraphs(say("import_failed", name=upload.name), str(refused))
    elif holds_documents(file):
        question = paragraphs(say("import_intro", name=upload.name), say("import_question"))
    elif file.suffix in (".zip", ".xlsx"):
        return _check(upload.name, file, [])
    else:
        raise refusal("upload_kind")
    return Outcome(messages(UNADDRESSED, question), partial(uploads.await_audience, upload=upload))


def _saved(upload: Upload, content: bytes, folder: Path) -> Path:
    """Findings name the upload, so it keeps as much of its name as this system can spell."""
    name, encoding = PureWindowsPath(upload.name), sys.getfilesystemencoding()
    stem = name.stem[:40].encode(encoding, "replace").decode(encoding)
    (file := folder / to_file_name(stem + name.suffix.lower())).write_bytes(content)
    return file


def _imported(file: Path, words: tuple[str, ...]) -> tuple[Path, list[str]]:
    """The new study's folder, and what to tell of it."""
    typed = " ".join(words).lower().replace(",", " ").split()
    answer = [word for word in typed if word.strip("-") != _ALLOW_SLIPS]
    if not (found := _AUDIENCE.fullmatch(" ".join(answer))):
        raise refusal("import_question")
    try:
        language, source = (language_code(code) if code else "" for code in found.group("language", "source"))
    except ValueError as error:
        raise Refusal(paragraphs(str(error), say("import_question"))) from None
    readers, minutes = (int(number) if number else None for number in found.group("readers", "minutes"))
    out = file.parent / "imported" / file.stem.replace(".", "-")
    options = ImportOptions(
        [str(file)], out, language, source, readers=readers, minutes=minutes, allow_slips=answer != typed
    )
    return out, import_documents(options).notes


def _check(name: str, file: Path, notes: list[str]) -> Outcome:
    from analysis.verbs import Check, check

    checked = check(file)
    if checked.study is None and (early := load_study(file, unfinished=True)).study:
        checked = Check(early.study, early.problems)
    findings = bullets(checked.errors or checked.problems, _MOST_FINDINGS)
    if checked.study is None:
        told = paragraphs(say("check_failed", name=name), findings)
    else:
        verdict = paragraphs(say("check_warnings"), findings) if findings else say("check_clean")
        told = paragraphs(bullets([*notes, *checked.overview]), verdict)
    replies = messages(UNADDRESSED, told)
    if len(checked.problems) > min(_MOST_FINDINGS, len(checked.errors or checked.problems)):
        everything = "\n".join(f"{problem.level}: {problem}" for problem in checked.problems)
        replies.append(_file("findings.txt", everything.encode("utf-8-sig"), say("check_file")))
    return Outcome(replies, partial(uploads.store, study=checked.study) if checked.study else None)


def _stored(order: WorkOrder) -> StudyState:
    with snapshot(order.database) as db:
        return studies.chosen_study(db, order.job.study, order.database)


def _draft(order: WorkOrder, _: Path) -> Outcome:
    state = _stored(order)
    return _revised([state], *drafting.command(state.study, order.job.words))


def _draft_reply(order: WorkOrder, name: str) -> Outcome:
    """A reply does not name its study, so it may be for any draft that has sent requests."""
    with snapshot(order.database) as db:
        drafts = [state for state in studies.stored(db) if state.phase is Phase.DRAFT]
    if not (
        asking := [one.study for one in drafts if any(n.startswith("drafting/") for n in one.study.record)]
    ):
        raise refusal("reply_unasked")
    return _revised(drafts, *drafting.reply(asking, name, order.upload))


def _gaps(order: WorkOrder, folder: Path) -> Outcome:
    state = _stored(order)
    added = add_gaps(file := as_workbook(state.study, folder))
    if not added.example:
        raise refusal("gaps_there", study=state.name)
    made = require_study(file)
    said = say("gaps_made", study=made.name, example=added.example)
    return _revised([state], made.replaced(record=state.study.record | made.record), said, {})


def _revised(states: list[StudyState], study: Study, said: str, files: dict[str, str]) -> Outcome:
    """`study` was made from one of these."""
    [version] = (state.edition.version for state in states if state.name == study.name)
    told = saying(said, *(_file(name, text.encode(errors="replace")) for name, text in files.items()))
    return Outcome([], partial(uploads.put_in_place, study=study, version=version, told=told.messages))


def _report(order: WorkOrder, _: Path) -> Outcome:
    from analysis.prose.brief import brief_of
    from bot.research.summaries import summary
    from bot.verbs import report

    job = order.job
    is_digest = job.task is JobKind.DIGEST
    results = report(order.database, job.study, anytime_only=is_digest)
    brief = brief_of(results.assessment)
    anytime = results.assessment.findings.rules.anytime
    replies = messages(UNADDRESSED, summary(brief, job.intro, anytime=anytime), job.heading)
    if brief.figure:
        figure = Attachment(f"{job.study}.png", brief.figure, photo=True)
        replies.append(Message(UNADDRESSED, "", priority=Priority.RESEARCH, attachment=figure))
    if not is_digest:
        # After a summary of several screens, it would not be found.
        replies.insert(0, _file("report.html", results.to_html().encode(), say("report_file")))
    return Outcome(replies)


def _look(order: WorkOrder, _: Path) -> Outcome:
    from analysis.findings.findings import Findings
    from bot.results.tables import dataset
    from bot.store.extract import NO_SCORES, extract

    data = dataset(extract(order.database, order.job.study, NO_SCORES))
    look = Findings(data).look(order.job.round)
    race = Findings(replace(data, looks=(*data.looks, look))).decision.race if look.winner else None
    return Outcome([], look=TakenLook(look, data.simulated_readers > 0, bool(race and race.overturned)))


def _pilot(order: WorkOrder, _: Path) -> Outcome:
    from analysis.prose.pilot import pilot_brief
    from bot.results.tables import latest_pilot
    from bot.store.extract import NO_SCORES, extract

    rows = extract(order.database, order.job.study, NO_SCORES)
    next_step = say("pilot_next") if rows.state.phase is Phase.DRAFT else ""
    text = paragraphs(*pilot_brief(latest_pilot(rows)), next_step)
    return saying(text, heading=order.job.heading)


def _new(order: WorkOrder, _: Path) -> Outcome:
    job = order.job
    if job.template == STARTER:
        content = starter_workbook(job.study)
    else:
        example = uploads.renamed(require_study(example_folders()[job.template]), job.study)
        content = study_workbook(example, say("example_credit"))
    return Outcome([_file(f"{job.study}.xlsx", content, say("workbook_new"))])


def _edit(order: WorkOrder, folder: Path) -> Outcome:
    content = as_workbook(_stored(order).study, folder).read_bytes()
    return Outcome([_file(f"{order.job.study}.xlsx", content, say("workbook_edit"))])


def as_workbook(study: Study, folder: Path) -> Path:
    """It is read back as a check, since it cannot hold everything, such as a very long cell."""
    (file := folder / "study.xlsx").write_bytes(study_workbook(study))
    checked = load_study(file, unfinished=True)
    if lost := differences(study, checked.study) if checked.study else list(checked.errors):
        raise refusal("edit_unfit", study=study.name, differences=bullets(lost))
    return file


def _export(order: WorkOrder, folder: Path) -> Outcome:
    from bot.verbs import export

    study = order.job.study
    exported = export(order.database, study, out=folder)
    files = {file.name: file.read_bytes() for file in exported.files}
    replies = messages(UNADDRESSED, paragraphs(say("export_note", study=study), exported.note))
    replies += [_file(name, content) for name, content in files.items() if name.endswith(".csv")]
    # Separate files may be renamed or parted as they are saved from the chat, so a zip holds them all.
    return Outcome([*replies, _file(f"{study}-export.zip", _zipped(files), say("export_zip"))])


def _review(order: WorkOrder, folder: Path) -> Outcome:
    said, files = reviewing.command(order, folder)
    return saying(said, *(_file(*file) for file in files.items()))


def _payments(order: WorkOrder, folder: Path) -> Outcome:
    from bot.verbs import payments

    written = payments(order.database, order.job.study, out=folder)
    note = say("payments_unlinked" if written.unlinked else "payments_note", study=order.job.study)
    return Outcome([_file(written.file.name, written.file.read_bytes(), note)])


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _file(name: str, content: bytes, caption: str = "") -> Message:
    if len(content) > _ZIPPED_ABOVE and not name.endswith(".zip"):
        name, content = f"{name}.zip", _zipped({name: content})
    if len(content) > _LARGEST_UPLOAD:
        return messages(UNADDRESSED, say("too_large", name=name))[0]
    return Message(UNADDRESSED, caption, priority=Priority.RESEARCH, attachment=Attachment(name, content))


_TASKS: dict[JobKind, Callable[[WorkOrder, Path], Outcome]] = {
    JobKind.CHECK: _upload,
    JobKind.REPORT: _report,
    JobKind.DIGEST: _report,
    JobKind.LOOK: _look,
    JobKind.PILOT: _pilot,
    JobKind.EXPORT: _export,
    JobKind.PAYMENTS: _payments,
    JobKind.NEW: _new,
    JobKind.EDIT: _edit,
    JobKind.DRAFT: _draft,
    JobKind.GAPS: _gaps,
    JobKind.REVIEW: _review,
}


def carry_out(order: WorkOrder, folder: Path) -> Outcome:
    IN_CHAT.set(True)
    try:
        return _TASKS[order.job.task](order, folder)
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

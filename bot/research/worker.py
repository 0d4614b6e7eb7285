"""The process that does one job: an order comes in on standard input, and its outcome goes out."""

import io
import os
import pickle
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from bot.conversation.cards import paragraphs
from bot.conversation.events import UNADDRESSED
from bot.conversation.outgoing import Attachment, Message, Priority
from bot.conversation.world import Edition, Phase
from bot.research import reviewing
from bot.research.importing import audience_in, import_file
from bot.research.orders import STARTER, Outcome, TakenLook, WorkOrder, failure, saying
from bot.research.wording import bullets, messages, say
from bot.runtime.incidents import whereabouts
from bot.store.files import snapshot
from bot.store.studies import chosen_study
from bot.store.tasks import JobKind
from content.model.study import Study
from content.problems import IN_CHAT, Refusal
from content.revisions import differences
from content.text.names import to_file_name

_ZIPPED_ABOVE = 20_000_000
_LARGEST_UPLOAD = 50_000_000
_MOST_FINDINGS = 15

# Each job imports its own libraries, since a check or an export need not wait for the plotting ones.


def _saved(order: WorkOrder, folder: Path) -> Path:
    """Findings name the upload, so it keeps as much of its name as this system can spell."""
    name = PureWindowsPath(order.job.upload.name if order.job.upload else "")
    encoding = sys.getfilesystemencoding()
    stem = name.stem[:40].encode(encoding, "replace").decode(encoding)
    file = folder / to_file_name(stem + name.suffix.lower())
    file.write_bytes(order.upload)
    return file


def _check(order: WorkOrder, folder: Path) -> Outcome:
    from analysis.verbs import Check, check
    from content.importers.documents import holds_documents
    from content.loading import load_study

    name, file = PureWindowsPath(order.job.upload.name if order.job.upload else ""), _saved(order, folder)
    notes: list[str] = []
    if order.job.words:
        try:
            file, notes = import_file(file, audience_in(order.job.words))
        except Refusal as refusal:
            told = paragraphs(say("import_failed", name=name.name), str(refusal))
            return Outcome(messages(UNADDRESSED, told), awaits_audience=True)
    elif holds_documents(file):
        told = paragraphs(say("import_intro", name=name.name), say("import_question"))
        return Outcome(messages(UNADDRESSED, told), awaits_audience=True)
    elif file.suffix not in (".zip", ".xlsx"):
        raise Refusal(say("upload_kind"))
    checked = check(file)
    if checked.study is None and (early := load_study(file, unfinished=True)).study:
        checked = Check(early.study, early.problems)
    findings = bullets(checked.errors or checked.problems, _MOST_FINDINGS)
    if checked.study is None:
        replies = messages(UNADDRESSED, paragraphs(say("check_failed", name=name.name), findings))
    else:
        verdict = paragraphs(say("check_warnings"), findings) if findings else say("check_clean")
        replies = messages(UNADDRESSED, paragraphs(bullets([*notes, *checked.overview]), verdict))
    if len(checked.problems) > min(_MOST_FINDINGS, len(checked.errors or checked.problems)):
        everything = "\n".join(f"{problem.level}: {problem}" for problem in checked.problems)
        replies.append(_file("findings.txt", everything.encode("utf-8-sig"), say("check_file")))
    return Outcome(replies, checked.study)


def _draft(order: WorkOrder, _: Path) -> Outcome:
    from bot.research import drafting

    job, versions = order.job, {edition.study.name: edition.version for edition in order.editions}
    candidates = [one.study for one in _editions(order)]
    if job.upload:
        study, said, files = drafting.reply(candidates, job.upload.name, order.upload)
    else:
        study, said, files = drafting.command(candidates[0], job.words)
    attached = [_file(name, text.encode(errors="replace")) for name, text in files.items()]
    return Outcome([*messages(UNADDRESSED, said), *attached], study, versions[study.name])


def _gaps(order: WorkOrder, folder: Path) -> Outcome:
    from content.authoring.gap_table import add_gaps
    from content.loading import require_study

    [edition] = _editions(order)
    added = add_gaps(file := as_workbook(edition.study, folder))
    if not added.example:
        raise Refusal(say("gaps_there", study=order.job.study))
    made = require_study(file)
    told = saying(say("gaps_made", study=made.name, example=added.example))
    study = made.replaced(record=edition.study.record | made.record)
    return replace(told, study=study, replaces=edition.version)


def _editions(order: WorkOrder) -> tuple[Edition, ...]:
    if not order.editions:
        raise Refusal(say("changed_meanwhile", study=order.job.study or "The study"))
    return order.editions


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
    from content.examples import example_folders
    from content.loading import require_study
    from content.writing.starter import starter_workbook, study_workbook

    job = order.job
    if job.template == STARTER:
        content = starter_workbook(job.study)
    else:
        example = require_study(example_folders()[job.template])
        settings = example.settings.model_copy(update={"name": job.study})
        content = study_workbook(example.model_copy(update={"settings": settings}), say("example_credit"))
    return Outcome([_file(f"{job.study}.xlsx", content, say("workbook_new"))])


def _edit(order: WorkOrder, folder: Path) -> Outcome:
    with snapshot(order.database) as db:
        study = chosen_study(db, order.job.study, order.database).study
    return Outcome(
        [_file(f"{study.name}.xlsx", as_workbook(study, folder).read_bytes(), say("workbook_edit"))]
    )


def as_workbook(study: Study, folder: Path) -> Path:
    """It is read back as a check, since it cannot hold everything, such as a very long cell."""
    from content.loading import load_study
    from content.writing.starter import study_workbook

    (file := folder / "study.xlsx").write_bytes(study_workbook(study))
    checked = load_study(file, unfinished=True)
    if lost := differences(study, checked.study) if checked.study else list(checked.errors):
        raise Refusal(say("edit_unfit", study=study.name, differences=bullets(lost)))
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
    JobKind.CHECK: _check,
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
        if order.job.upload and (said := reviewing.returned(order, _saved(order, folder))):
            return saying(said)
        return _TASKS[order.job.task](order, folder)
    except Refusal as refusal:
        return saying(str(refusal))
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
